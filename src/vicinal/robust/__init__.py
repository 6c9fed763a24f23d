"""Robust estimators that several stages share."""

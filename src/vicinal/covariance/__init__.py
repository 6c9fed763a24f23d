"""Cleaned covariance and correlation matrices."""

"""Stein's method."""

"""Searches for the few changes that overturn a test."""

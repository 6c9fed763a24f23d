"""Fetching a study's files and keeping copies of them."""

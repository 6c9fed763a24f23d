"""A reviewer's decisions, from their file to the figures."""

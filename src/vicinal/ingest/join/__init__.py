"""Joining a table to the map, and the audit of that join."""

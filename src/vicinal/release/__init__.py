"""Provenance, publishing and comparison of releases."""

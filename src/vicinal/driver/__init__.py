"""Runs Snakemake for the command line: locks, progress, recovery and outcomes."""

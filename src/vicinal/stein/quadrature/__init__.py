"""Integrals and sums under a law, accurate far into its tails."""

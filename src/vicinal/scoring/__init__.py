"""Composite indices: robust scores, what each part weighs, and intervals for the ranks."""

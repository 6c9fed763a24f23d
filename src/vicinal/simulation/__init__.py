"""Experiments that measure the methods where the truth is known."""

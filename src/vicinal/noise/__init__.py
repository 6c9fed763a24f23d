"""How much of a figure is chance: in small counts, and in the null laws of tests."""

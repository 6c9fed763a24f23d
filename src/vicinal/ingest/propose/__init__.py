"""`vicinal init`: proposing a study from its files."""

"""What every part shares: the dataset, its joint variables, and the form of published tables."""

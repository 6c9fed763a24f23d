"""Units that differ from their surroundings."""

"""Who neighbours whom, and distances on the ground."""

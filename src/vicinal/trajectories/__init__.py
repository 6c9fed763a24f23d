"""Places through time: their slopes, their spots, and how the map as a whole has changed."""

"""From a map file to one valid shape per place."""

"""Statistical data editing: which figures may be wrong, and how."""

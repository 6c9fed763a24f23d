"""The figures of regions and of the whole map."""

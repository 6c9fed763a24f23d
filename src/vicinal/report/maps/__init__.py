"""Shapes laid out on a page, and the maps drawn from them."""

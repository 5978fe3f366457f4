"""A workspace of one's own."""

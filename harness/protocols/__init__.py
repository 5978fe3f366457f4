"""Drawing and storing splits."""

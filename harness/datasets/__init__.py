"""Readers of datasets, and the pack that holds what they read."""

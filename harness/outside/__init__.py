"""Detectors that other code implements, scored on our splits."""

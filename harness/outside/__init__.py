"""Detectors that were made elsewhere: their weights, their functions and their scores."""

"""Pretrained networks that methods share."""

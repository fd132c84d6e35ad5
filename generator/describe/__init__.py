"""Reads what users write: targets, their descriptions, and machine models."""

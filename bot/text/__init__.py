"""Shortens, counts and escapes text."""

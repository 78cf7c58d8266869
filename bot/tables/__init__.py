"""Bytes to typed tables, and what is known about them."""

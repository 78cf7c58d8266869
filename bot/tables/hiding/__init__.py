"""Hides values in a table: tokens in its data, and no trace of them in its record."""

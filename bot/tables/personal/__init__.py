"""Tells which of a table's columns look personal."""

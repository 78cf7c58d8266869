"""Reads a cell's code without running it: what it reads, changes, names and only types in."""

"""Reads a file that is too large for memory in pieces, by the same rules as a small one."""

"""Finds the tables in a grid: where each starts and ends, and what its columns are called."""

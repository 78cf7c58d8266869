"""Gives columns of text their types. Every decision holds for a whole column."""

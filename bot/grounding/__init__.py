"""Checks that each number in an answer came from a step, the profile, a note or a question."""

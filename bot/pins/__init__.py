"""Pins and their schedules: code that is kept, and run again on new data with no model."""

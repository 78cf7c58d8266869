"""Answers that are kept and run again without a model: pins, schedules and notebooks."""

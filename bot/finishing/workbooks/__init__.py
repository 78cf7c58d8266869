"""Finishes an outgoing workbook. It edits the file's XML in place, so whatever it does not touch stays as it was."""

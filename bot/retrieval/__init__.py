"""Finding rows and values in tables."""

"""Personal data in tables: which columns look personal, and how values are kept out of sight."""

"""What a channel remembers. `tables` is the one door to its tables."""

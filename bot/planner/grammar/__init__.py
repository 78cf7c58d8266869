"""From tokens to a query. `parser` is the way in."""

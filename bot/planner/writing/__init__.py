"""From a query to a cell of pandas code. `writer` is the way in."""

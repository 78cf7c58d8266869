"""From a query and its result to words."""

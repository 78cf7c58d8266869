"""From a question to tokens: each word becomes a column, a value, a number or a known word."""

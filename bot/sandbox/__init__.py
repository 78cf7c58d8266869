"""Runs untrusted work in jailed processes. `jailed/` is the side that runs in them."""

"""Threadsheet beside three peers, on the same scripted questions in one run: `python -m benchmarks.peers`."""

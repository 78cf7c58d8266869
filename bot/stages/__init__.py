"""The stages of a turn, which `bot/turn.py` puts in order."""

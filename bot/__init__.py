"""The core of Threadsheet. It knows no platform; start with `turn.py`."""

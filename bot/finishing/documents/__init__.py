"""Makes reports and decks, and checks those that a cell made."""

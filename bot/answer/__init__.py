"""What goes around a reply: sources, notices, cards, offers and outgoing files."""

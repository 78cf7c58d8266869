"""What the bot tells people beside an answer, as records. The jail uses them too, so they do without pydantic."""

"""Takes up what was posted, edited or deleted while the bot had no session, since Discord keeps no events for it."""

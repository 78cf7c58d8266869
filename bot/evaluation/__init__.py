"""Question sets: making and reading one, putting its questions to the bot, and scoring the final values."""

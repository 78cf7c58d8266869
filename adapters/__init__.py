"""The faces of Threadsheet: Slack, Discord and the terminal."""

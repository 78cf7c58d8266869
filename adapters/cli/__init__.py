"""The `threadsheet` command: the terminal face, and the only place where the parts are wired together."""

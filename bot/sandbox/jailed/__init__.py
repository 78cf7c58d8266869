"""The fork server and the code that runs in its children. Nothing here imports the settings or the store."""

"""From bytes to grids of text, or straight to tables where the format has types of its own."""

"""Files that are written to be read, with tables among their text: PDF, Word, Markdown and pictures."""

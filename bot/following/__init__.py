"""The tables that follow an export: collections, and saved tables that are made again."""

"""Clients for language and embedding models, and the wording of their failures."""

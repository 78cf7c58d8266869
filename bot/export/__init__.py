"""Work that leaves the chat, such as a thread's notebook."""

"""From a platform's event to a delivered answer: the inbox and the worker."""

"""The built-in sections of the tear sheet."""

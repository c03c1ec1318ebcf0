"""The config: its tables, and how it is loaded."""

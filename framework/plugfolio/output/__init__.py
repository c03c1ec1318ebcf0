"""Writes results: whole or not at all, and never over what a user made."""

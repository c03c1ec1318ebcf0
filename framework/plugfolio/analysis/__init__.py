"""Figures about a finished run."""

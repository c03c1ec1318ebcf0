"""Starter files for users."""

"""The tear sheet: one HTML file with no outside references."""

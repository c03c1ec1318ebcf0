"""The built-in strategies and the bundled configs."""

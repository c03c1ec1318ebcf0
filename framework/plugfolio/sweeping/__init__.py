"""Many variants of a config, with their work shared."""

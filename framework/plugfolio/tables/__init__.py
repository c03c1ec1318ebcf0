"""Reads tables as people save them. Prices, signals and universes all come through here."""

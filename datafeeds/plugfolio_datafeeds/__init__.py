"""The built-in data sources. `fetch` is the Python twin of `plugfolio data fetch`."""

from plugfolio_datafeeds.yahoo.fetching import fetch

__all__ = ["fetch"]

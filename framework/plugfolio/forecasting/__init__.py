"""Computes forecasts ahead of the simulation, in parallel, and caches them."""

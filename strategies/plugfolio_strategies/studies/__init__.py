"""The two papers, rebuilt from ordinary configs, sweeps and plugins."""

"""The simulation: Backtrader books the trades that the rebalancer sizes."""

import warnings

# From Python 3.12, compiling Backtrader warns, and uv leaves the compiling to the first run.
warnings.filterwarnings("ignore", "(?s).*invalid escape sequence", module=r".*backtrader")

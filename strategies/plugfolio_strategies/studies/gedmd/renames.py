"""Membership under the tickers of November 2021, which the prices use."""

from pathlib import Path

import pandas as pd

from plugfolio import read_table

# The public table ends the old ticker's row, and starts the new one's, on the same day.
_LATER_TICKER = {
    "ARNC": "HWM",
    "BBT": "TFC",
    "BHGE": "BKR",
    "CBS": "VIAC",
    "COG": "CTRA",
    "CTL": "LUMN",
    "HCP": "PEAK",
    "HRS": "LHX",
    "JEC": "J",
    "LB": "BBWI",
    "MYL": "VTRS",
    "SYMC": "NLOK",
    "TMK": "GL",
    "UTX": "RTX",
}


def copy_with_later_tickers(membership: Path, copy: Path) -> Path:
    """Or a member that changed its ticker would count as joining on that day."""
    table = read_table(membership)
    starts, ends = table.dates(table.need("start_date"), table.need("end_date"), blanks=True)
    spells = pd.DataFrame({"symbol": table.symbols(), "start_date": starts, "end_date": ends})
    spells.replace({"symbol": _LATER_TICKER}).to_csv(copy, index=False)
    return copy

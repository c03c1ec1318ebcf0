"""How numbers and dates are shown to people."""

from typing import Any, Literal

import pandas as pd

Style = Literal["percent", "ratio", "money", "count", "price", "date", "text"]

_PATTERNS = {
    "percent": "{:z,.2%}",
    "ratio": "{:z,.2f}",
    "money": "{:z,.0f}",
    "count": "{:z,.0f}",
    "price": "{:z,.2f}",
    "date": "{:%Y-%m-%d}",
    "text": "{}",
}


def shown(value: Any, style: Style) -> str:
    """The value as text; 'n/a' if it is not defined. Text is shown as it is."""
    if isinstance(value, str):
        return value
    return "n/a" if pd.isna(value) else _PATTERNS[style].format(value)

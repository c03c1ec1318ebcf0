"""The rule for what a symbol may be."""

import unicodedata
from collections.abc import Iterable

from plugfolio.errors import InputError


def symbol_problem(symbol: str) -> str | None:
    """Why this text cannot be a symbol, or None if it can."""
    if not symbol:
        return "is empty, where a symbol is needed"
    if symbol[0] in "=+-@":
        return f"starts with '{symbol[0]}', which a spreadsheet would run as a formula"
    if any(unicodedata.category(character) == "Cc" for character in symbol):
        return "holds a control character, which no symbol has"
    return None


def tidy_text(text: str) -> str:
    """Text without outer spaces, with accents stored one way."""
    return unicodedata.normalize("NFC", text.strip())


def comparable(text: str) -> str:
    """Text without the differences that come from typing: case, width and a final period."""
    return unicodedata.normalize("NFKC", text).strip().casefold().rstrip(".")


def require_symbols(given: Iterable[str]) -> list[str]:
    """The distinct symbols, tidied; an error if one cannot be a symbol."""
    symbols = list(dict.fromkeys(map(tidy_text, given)))
    for symbol in symbols:
        if problem := symbol_problem(symbol):
            raise InputError(f"The symbol {symbol!r} {problem}.")
    return symbols

"""The errors that plugfolio reports as one message, and helpers that word them."""

from collections.abc import Iterable
from difflib import get_close_matches


class PlugfolioError(Exception):
    """A failure whose message is meant for the user. The command exits with status 1."""

    exit_status = 1


class InputError(PlugfolioError, ValueError):
    """A config, file or argument that cannot be used. The command exits with status 2."""

    exit_status = 2


class ComponentError(PlugfolioError):
    """A component raised, or returned something that its contract forbids."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    items = [str(name) for name in names]
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    """'1 day' or '1,200 days'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, or lists the choices when none is close."""
    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    if close := get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {listing(by_folded.values(), 20)}." if by_folded else "There are none."

"""How far each target of a decision was reached, and what stood in the way."""

import enum
from dataclasses import dataclass

from plugfolio.arrays import Floats, Ints


class Hindrance(enum.IntFlag):
    """Why a position differs from its target."""

    BAND = enum.auto()
    NO_PRICE = enum.auto()
    CASH = enum.auto()
    COSTS = enum.auto()
    VOLUME = enum.auto()
    LIMIT = enum.auto()
    EXITED = enum.auto()
    ENDED = enum.auto()
    UNFINISHED = enum.auto()


_WORDS = {
    Hindrance.BAND: "inside the no-trade band",
    Hindrance.NO_PRICE: "waited for a price",
    Hindrance.CASH: "too little cash",
    Hindrance.COSTS: "scaled to pay the costs",
    Hindrance.VOLUME: "held back by the volume cap",
    Hindrance.LIMIT: "beyond the entry limit",
    Hindrance.EXITED: "closed by an exit rule first",
    Hindrance.ENDED: "its prices ended",
    Hindrance.UNFINISHED: "still open at the next decision or the end",
}


def in_words(flags: int) -> str:
    """The hindrances as text; empty if there was none."""
    return "; ".join(_WORDS[flag] for flag in Hindrance(flags))


@dataclass(frozen=True, eq=False)
class Rebalance:
    """One decision's weights, by column of the market. Fills update the last two."""

    row: int
    before: Floats
    targets: Floats
    reached: Floats
    """At the price of the stock's last fill for this decision, before its costs."""
    hindrances: Ints

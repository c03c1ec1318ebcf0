"""The trading rules that every strategy takes."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from plugfolio.settings import Settings

Fraction = Annotated[float, Field(gt=0, lt=1)]
YearlyRate = Annotated[float, Field(ge=0, lt=1)]


class TradingRules(Settings):
    """How targets are traded and positions are carried. By default, no rule applies."""

    stop_loss: Fraction | None = None
    """Close a position that moves this fraction against its average entry price."""
    trailing_stop: Fraction | None = None
    """Close a position that moves this fraction against its best close since entry."""
    take_profit: PositiveFloat | None = None
    """Close a position that gains this fraction on its average entry price."""
    entry_limit: Annotated[float, Field(ge=0, lt=1)] | None = None
    """Open or add to a position only within this fraction of the decision's close."""
    no_trade_band: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Leave a holding alone if its weight is within this of its target. Exits always trade."""
    max_volume_share: Annotated[float, Field(gt=0, le=1)] | None = None
    """Trade at most this share of a stock's volume in a day. The rest waits."""
    leverage: Annotated[float, Field(gt=0, le=20)] = 1.0
    """Multiply the allocator's weights by this."""
    hedge: Literal["value", "beta"] | None = None
    """Sell the benchmark short against the portfolio's net value, or against its beta."""
    hedge_days: Annotated[int, Field(ge=3)] = 120
    """The daily returns from which the beta is estimated."""
    borrow_fee: YearlyRate = 0.0
    """The yearly fee on the value of short positions."""
    financing_rate: YearlyRate = 0.0
    """The yearly interest on borrowed cash."""
    cash_rate: YearlyRate = 0.0
    """The yearly interest earned on cash."""

    @property
    def has_exits(self) -> bool:
        return bool(self.stop_loss or self.trailing_stop or self.take_profit)

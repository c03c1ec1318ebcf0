"""The constraints that the variance allocators share."""

from collections.abc import Collection
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from plugfolio import (
    Allocator,
    Floats,
    History,
    InputError,
    Mask,
    Selection,
    attribute,
    comparable,
    record_fallback,
    suggestion,
)
from plugfolio_plugins.allocators.program import Limits, Program


class Constrained(Allocator):
    """An allocator whose weights obey caps, group limits and turnover limits."""

    max_weight: PositiveFloat | None = None
    """The most in one stock, long or short."""
    group_by: str = "sector"
    """The column of the universe's table that `group_limits` is about."""
    group_limits: NonNegativeFloat | dict[str, NonNegativeFloat] | None = None
    """The most in each group, long plus short: one number, or one for each named group."""
    max_turnover: Annotated[float, Field(ge=0)] | None = None
    """The most to change at one decision: half the sum of the changes in weight."""
    turnover_penalty: NonNegativeFloat = 0.0
    """What a turnover of 1 costs, in yearly return, or in variance for `min-variance`."""
    long_short: bool = False
    """Let the optimiser choose each stock's side."""
    gross: PositiveFloat | None = None
    """The sum of the absolute weights: 1 by default; with `long_short`, a limit of 2."""
    net: float | tuple[float, float] | None = None
    """The sum of the weights, or its lowest and highest. With `long_short`, 1 by default."""

    @model_validator(mode="after")
    def _net_fits_gross(self) -> Self:
        if (net := self._net_range) and (
            net[0] > net[1] or net[0] > self.gross_limit or net[1] < -self.gross_limit
        ):
            raise ValueError(
                f"a net of {net[0]:g} to {net[1]:g} does not fit in gross ({self.gross_limit:g})."
            )
        return self

    @property
    def gross_limit(self) -> float:
        return self.gross or (2.0 if self.long_short else 1.0)

    @property
    def chooses_sides(self) -> bool:
        # A turnover limit may keep part of a holding that is now selected for the other side.
        return self.long_short or self.may_keep_holdings

    @property
    def may_keep_holdings(self) -> bool:
        return self.max_turnover is not None or self.turnover_penalty > 0

    @property
    def _net_range(self) -> tuple[float, float] | None:
        net = 1.0 if self.net is None and self.long_short else self.net
        return (net, net) if isinstance(net, float) else net

    def check_data(self, columns: Collection[str], attributes: pd.DataFrame) -> None:
        if self.group_limits is None:
            return
        groups = set(attribute(attributes, self.group_by))
        for name in self.group_limits if isinstance(self.group_limits, dict) else ():
            if comparable(name) not in groups:
                raise InputError(
                    f"[allocator] group_limits: no stock has {self.group_by} '{name}'. "
                    f"{suggestion(name, groups)}"
                )

    def limits(self, history: History, selection: Selection, usable: Mask) -> Limits:
        """The limits for the usable stocks of `history`, loosened only where none can be met."""
        symbols = history.symbols if usable.all() else history.symbols[usable]
        sides = _aligned(selection.sides, symbols)
        cap = min(self.max_weight or np.inf, self.gross_limit)
        either = (sides != 0) & self.long_short
        lowest, highest = -cap * (either | (sides < 0)), cap * (either | (sides > 0))
        held = None
        if self.may_keep_holdings and len(selection.held):
            held = _aligned(selection.held, symbols)
            # A holding that was not selected may stay or shrink, but not grow.
            highest = np.where(sides == 0, np.clip(held, 0, cap), highest)
            lowest = np.where(sides == 0, np.clip(held, -cap, 0), lowest)
        groups = self._groups(history, usable)

        sizes = np.maximum(highest, -lowest)
        capacity = sizes.sum() - sum(max(sizes @ members - most, 0) for members, most in groups)
        gross, net = (self.gross_limit,) * 2, self._net_range
        if self.long_short and net is not None:
            needed, gross = max(net[0], -net[1]), (0.0, self.gross_limit)
            net = (min(net[0], capacity), max(net[1], -capacity))
            net = (net[0], net[0]) if needed > capacity and net[0] > 0 else net
        else:
            needed, gross = self.gross_limit, (min(self.gross_limit, capacity),) * 2
        limits = Limits(lowest, highest, gross, net, groups, held, None, self.turnover_penalty)
        if net is not None and not self.long_short:
            # The smaller side may bound the larger one.
            loose = replace(limits.without_turnover(), gross=(0.0, gross[1]))
            if (largest := Program(loose).most(np.sign(highest + lowest))) is not None:
                capacity = np.abs(largest).sum()
                if capacity < gross[1] - 1e-6:
                    limits = replace(limits, gross=(capacity - 1e-8, capacity - 1e-8))
        if capacity < needed - 1e-6:
            record_fallback(
                "the caps left no room for all the capital, so the rest is held in cash"
            )
        if held is None or self.max_turnover is None:
            return limits
        # Holdings that can no longer be held are sold, and use up turnover.
        forced = (selection.held.abs().sum() - np.abs(held).sum()) / 2
        least = Program(limits).least_turnover() or 0.0
        if least > self.max_turnover - forced + 1e-7:
            record_fallback("max_turnover could not be met, so the least turnover was used")
        return replace(limits, turnover=max(self.max_turnover - forced, least + 1e-8))

    def _groups(self, history: History, usable: Mask) -> list[tuple[Floats, float]]:
        if self.group_limits is None:
            return []
        labels = attribute(history.attributes, self.group_by).to_numpy()[usable]
        if isinstance(self.group_limits, dict):
            limits = {comparable(name): most for name, most in self.group_limits.items()}
        else:
            limits = dict.fromkeys(sorted(set(labels)), self.group_limits)
        return [((labels == name) * 1.0, most) for name, most in limits.items() if name in labels]


def _aligned(values: "pd.Series[float]", symbols: pd.Index) -> Floats:
    """A value for each symbol; 0 where there is none."""
    if values.index.equals(symbols):
        return np.asarray(values)
    return np.asarray(np.append(values, 0.0)[values.index.get_indexer(symbols)])

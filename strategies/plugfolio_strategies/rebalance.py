"""The `rebalance` strategy's declaration."""

from typing import TYPE_CHECKING

from plugfolio import Strategy

if TYPE_CHECKING:
    from plugfolio import PortfolioStrategy


class Rebalance(Strategy):
    """On each decision day, trade to the allocator's weights, and hold until the next."""

    name = "rebalance"
    only_follows_decisions = True

    def backtrader_strategy(self) -> "type[PortfolioStrategy]":
        from plugfolio_strategies.rebalancing import Rebalancing

        return Rebalancing

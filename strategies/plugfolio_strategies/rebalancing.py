"""The Backtrader side of the `rebalance` strategy."""

from plugfolio import PortfolioStrategy


class Rebalancing(PortfolioStrategy):
    """Schedule, select, weigh, rebalance."""

    def next(self) -> None:
        if self.is_decision_day:
            self.rebalance(self.decide().weights)

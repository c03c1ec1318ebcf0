"""Backtrader's order, built without the parameter machinery."""

from typing import Any, Self

import backtrader as bt
from backtrader.order import OrderData
from backtrader.utils import AutoOrderedDict


class LeanOrder(bt.Order):  # type: ignore[misc]
    """The same as an order from `bt.BuyOrder` or `bt.SellOrder`, and much quicker to make.

    Their metaclass and `__init__` would spend most of a rebalance on options that it never uses.
    """

    # The defaults, as class attributes, so that reading one skips `__getattr__`.
    owner = pricelimit = valid = oco = trailamount = trailpercent = parent = None
    broker = comminfo = pannotated = _plimit = None
    simulated = histnotify = triggered = False
    transmit = _active = True
    tradeid = position = 0
    _limitoffset = 0.0

    @classmethod
    def accepted(cls, data: Any, size: float, exectype: int, price: float, day: float) -> Self:
        """An order for `size` shares, negative to sell, that the broker has accepted."""
        order = object.__new__(cls)
        order.ref = next(cls.refbasis)
        order.data, order.size, order.exectype, order.price = data, size, exectype, price
        order.ordtype = cls.Buy if size > 0 else cls.Sell
        order.status = cls.Accepted
        order.created = OrderData(day, size, price, pclose=price)
        order.executed = OrderData(remsize=size)
        order.dteos = day
        return order

    @property
    def p(self) -> Self:
        return self

    @property
    def info(self) -> Any:
        return self.__dict__.setdefault("info", AutoOrderedDict())

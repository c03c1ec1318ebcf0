"""Makes a strategy component of a user's Backtrader class."""

import re
import sys
import warnings
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field, create_model

from plugfolio.components.strategy import Strategy
from plugfolio.errors import InputError


class _FromClass(Strategy):
    wrapped: ClassVar[Any]

    @property
    def lookback(self) -> int:
        return int(vars(self).get("lookback", getattr(self.wrapped, "lookback", 1)))

    def backtrader_strategy(self) -> Any:
        return self.wrapped

    def backtrader_params(self) -> dict[str, Any]:
        return {key: value for key, value in self if key in self.wrapped.params._getkeys()}


def is_backtrader_class(candidate: object) -> bool:
    """Whether it is a subclass of `bt.Strategy`. None exists before Backtrader is imported."""
    backtrader = sys.modules.get("backtrader")
    return bool(
        backtrader and isinstance(candidate, type) and issubclass(candidate, backtrader.Strategy)
    )


def component_of(wrapped: Any) -> type[Strategy]:
    """Its `params` that TOML can hold become config keys, beside the schedule and the rules."""
    fields: dict[str, Any] = {}
    for key, default in wrapped.params._getitems():
        if key in {*Strategy.model_fields, *dir(_FromClass), "name", "wrapped"} - {"lookback"}:
            raise InputError(f"Rename the param '{key}' of {wrapped.__name__}: plugfolio uses it.")
        if default is None or isinstance(default, bool | int | float | str | list | tuple | Path):
            kind = Any if default is None else Path if isinstance(default, Path) else type(default)
            fields[key] = (kind, Field(default, description="A param of the Backtrader strategy."))
    with warnings.catch_warnings(action="ignore"):  # A param `lookback` shadows the property.
        component = create_model(
            wrapped.__name__,
            __base__=_FromClass,
            __module__=wrapped.__module__,
            __doc__=wrapped.__doc__,
            **fields,
        )
    component.wrapped = wrapped
    own_name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", wrapped.__name__).lower()
    component.name = vars(wrapped).get("name", own_name)
    return component

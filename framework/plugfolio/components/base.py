"""What all components share: a name, parameters, and errors that say who failed."""

import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
from pydantic import ModelWrapValidatorHandler, ValidationInfo, model_validator

from plugfolio.errors import ComponentError, PlugfolioError
from plugfolio.local_plugins import PREFIX
from plugfolio.settings import Settings


class Component(Settings):
    """A named, pluggable part. Its fields are its parameters."""

    kind: ClassVar[str]
    name: ClassVar[str]

    @property
    def lookback(self) -> int:
        """How many trading days of prices it needs, the decision day included."""
        return 1

    @property
    def thread_safe(self) -> bool:
        """True if calls share no state and spend their time outside the GIL.

        Such a component runs on threads, which start at once; others run in worker processes.
        """
        return False

    def check_data(self, columns: Collection[str], attributes: pd.DataFrame) -> None:
        """Raise `InputError` if the data's columns or the stocks' attributes will not do."""

    @model_validator(mode="wrap")
    @classmethod
    def _resolve_name(
        cls, given: Any, handler: ModelWrapValidatorHandler[Self], info: ValidationInfo
    ) -> Any:
        """Let a field that is typed as a kind take `{name = ..., ...}`, or the name alone."""
        if Component not in cls.__bases__ or not isinstance(given, Mapping | str):
            return handler(given)
        from plugfolio.registry import Registry

        parameters = {"name": given} if isinstance(given, str) else dict(given)
        if "name" not in parameters:
            raise ValueError(f"give the `name` of the {cls.kind}. `plugfolio plugins` lists them.")
        chosen: Any = parameters.pop("name")
        if not (isinstance(chosen, type) and issubclass(chosen, cls)):
            registry = (info.context or {}).get("registry") or Registry()
            chosen = registry.find(cls.kind, str(chosen))
        return chosen.model_validate(parameters, context=info.context)

    @model_validator(mode="before")
    @classmethod
    def _extend_default_parts(cls, given: Any) -> Any:
        """A nested table with no name adjusts the default part, as `graph.neighbours = 3` does."""
        if not isinstance(given, Mapping):
            return given
        extended = dict(given)
        for key, field in cls.model_fields.items():
            table = given.get(key)
            if isinstance(field.default, Component) and isinstance(table, Mapping):
                extended[key] = {"name": field.default.name, **table}
        return extended

    def as_table(self) -> dict[str, Any]:
        return {"name": self.display_name, **super().as_table()}

    @property
    def display_name(self) -> str:
        """The name, or the class's name for an object that was never registered."""
        return getattr(self, "name", type(self).__name__)

    def parts(self) -> list["Component"]:
        """This component and those nested in its parameters."""
        return [value for value in self.nested_values() if isinstance(value, Component)]

    def fresh(self) -> Self:
        """A copy with the same parameters and nothing remembered from earlier calls."""
        values: dict[str, Any] = {key: _fresh(vars(self)[key]) for key in type(self).model_fields}
        return self.model_construct(set(self.model_fields_set), **values)


def _fresh(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_fresh, value))
    if type(value) is dict:
        return {key: _fresh(item) for key, item in value.items()}
    return value.fresh() if isinstance(value, Component) else value


def describe(component: Component) -> str:
    """Such as: signal model 'gedmd' (from plugfolio)."""
    package = module = type(component).__module__.partition(".")[0]
    if module.startswith(PREFIX):
        package = Path(getattr(sys.modules.get(module), "__file__", None) or "a local file").name
    for point in entry_points(group="plugfolio"):
        if point.dist and point.module.partition(".")[0] == module:
            package = point.dist.name
    return f"{component.kind} '{component.display_name}' (from {package})"


class ContractError(Exception):
    """A component's output breaks its contract. `blaming` adds whose it is."""


@contextmanager
def blaming(component: Component, date: pd.Timestamp | None = None) -> Iterator[None]:
    """Turn any failure in the block into an error that names the component and the date."""
    try:
        yield
    except Exception as error:
        if isinstance(error, PlugfolioError):
            raise
        when = "" if date is None else f" on {date:%Y-%m-%d}"
        cause = error if isinstance(error, ContractError) else f"{type(error).__name__}: {error}"
        raise ComponentError(f"The {describe(component)} failed{when}: {cause}") from error

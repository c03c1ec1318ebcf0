"""The base of every config table and component: frozen, validated and strict about keys."""

import datetime as dt
import os
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from plugfolio.errors import suggestion

Item = TypeVar("Item")


def _as_sequence(value: object) -> object:
    return (value,) if isinstance(value, str | Path | int | float) else value


OneOrMany = Annotated[tuple[Item, ...], BeforeValidator(_as_sequence)]
"""A parameter that takes one value or a list of them, and always holds a tuple."""


def to_date(value: object) -> dt.date:
    """A date, from a date, a timestamp or text such as 2024-01-31."""
    if isinstance(value, dt.date):
        return dt.date(value.year, value.month, value.day)
    try:
        return dt.datetime.strptime(str(value).strip().replace("/", "-"), "%Y-%m-%d").date()
    except ValueError:
        raise ValueError(f"{value!r} is not a date such as 2024-01-31.") from None


Date = Annotated[dt.date, BeforeValidator(to_date)]


def one_message(choices: str) -> Callable[[Any, ValidatorFunctionWrapHandler], Any]:
    """A wrap validator that words the failures of a union's members as one."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValueError:
            raise ValueError(f"use {choices}, not {value!r}.") from None

    return validate


class Settings(BaseModel):
    """Frozen parameters. A `Path` among them is relative to the config file."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key, value in given.items():
                if key not in cls.model_fields:
                    raise ValueError(
                        f"unknown key '{key}'. {suggestion(str(key), cls.model_fields)}"
                    )
                # pydantic would take true for the number 1.
                if isinstance(value, bool) and not _takes_bool(cls.model_fields[key].annotation):
                    raise ValueError(f"'{key}' cannot be true or false.")
        return given

    @field_validator("*")
    @classmethod
    def _anchor_paths(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, Path):
            folder: Path = (info.context or {}).get("folder") or Path.cwd()
            return (folder / value.expanduser()).absolute()
        if type(value) in (list, tuple, set, frozenset):
            return type(value)(cls._anchor_paths(item, info) for item in value)
        if type(value) is dict:
            return {key: cls._anchor_paths(item, info) for key, item in value.items()}
        return value

    def nested_values(self) -> Iterator[Any]:
        """Every parameter's value, and all that is nested in lists, tables and models."""
        return _leaves(self)

    def named_paths(self) -> list[Path]:
        """The files and folders that the parameters name."""
        return [Path(value) for value in self.nested_values() if names_a_path(value)]

    def as_table(self) -> dict[str, Any]:
        """Every parameter that has a value, as plain data that TOML can hold."""
        values = {key: vars(self)[key] for key in type(self).model_fields}
        return {key: _plain(value) for key, value in values.items() if value is not None}


def names_a_path(value: Any) -> bool:
    """True for a `Path`, and for text such as "w.json" or "data/w" that names what exists."""
    if not isinstance(value, str):
        return isinstance(value, Path)
    path = Path(value)
    spelt_as_path = path.suffix or (path.name not in ("", "..", value))
    return bool(spelt_as_path) and os.path.exists(value)  # noqa: PTH110 - long text must not raise


def _leaves(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, BaseModel):
        value = [vars(value)[key] for key in type(value).model_fields]
    elif isinstance(value, Mapping):
        value = list(value.values())
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    for item in value if isinstance(value, list | tuple) else ():
        yield from _leaves(item)


def _takes_bool(annotation: Any) -> bool:
    return annotation in (bool, Any) or any(
        _takes_bool(part) or isinstance(part, bool) for part in getattr(annotation, "__args__", ())
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Settings):
        return value.as_table()
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(_plain(item) for item in value)
    if isinstance(value, Enum):
        return value.value
    return str(value) if isinstance(value, Path) else value

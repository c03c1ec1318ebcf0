"""Turns a file, a bundled name or a dictionary, and any overrides, into a `Config`."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from plugfolio.components.backtrader_class import component_of, is_backtrader_class
from plugfolio.components.base import Component
from plugfolio.config.messages import explain
from plugfolio.config.model import Config, GivenPrices
from plugfolio.config.requirements import Requirements
from plugfolio.errors import InputError, suggestion
from plugfolio.registry import Registry
from plugfolio.settings import Settings

ConfigLike = str | Path | Mapping[str, Any] | Config


def load_config(
    config: ConfigLike,
    overrides: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Config:
    """Validate a config. `overrides` maps dotted keys, such as `select.top`, to values."""
    registry = registry or Registry()
    folder, origin = Path.cwd(), ""
    if isinstance(config, str | Path):
        path, bundled = _locate(config, registry)
        tables = {"name": path.stem, **_read_toml(path)}
        folder, origin = (folder if bundled else path.absolute().parent), f"{config}: "
    else:
        tables = dict(config)
    for key, value in (overrides or {}).items():
        tables = _with_value(tables, key.split("."), value, key)
    context = {"registry": registry, "folder": folder}
    try:
        first = {key: tables[key] for key in Requirements.model_fields if key in tables}
        Requirements.model_validate(first, context=context).satisfy(registry)
        validated = Config.model_validate(tables, context=context)
    except ValidationError as error:
        raise InputError(origin + explain(error)) from None
    return validated.fresh()


def parse_assignment(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is TOML, or else plain text."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"'{text}' is not KEY=VALUE, as in signal.horizon=10.")
    return key.strip(), parse_value(value)


def parse_value(text: str) -> Any:
    """A value from the command line: TOML, or else plain text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def _locate(config: str | Path, registry: Registry) -> tuple[Path, bool]:
    if Path(config).is_file():
        return Path(config), False
    bundled = registry.configs()
    if str(config) in bundled:
        return bundled[str(config)], True
    nearby = [str(path) for path in Path(config).parent.glob("*.toml")]
    raise InputError(
        f"'{config}' is neither a config file nor a bundled config. "
        f"{suggestion(str(config), [*bundled, *nearby])}"
    )


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not saved as UTF-8, which TOML requires.") from None
    except (tomllib.TOMLDecodeError, OSError) as error:
        raise InputError(f"{path} cannot be read as TOML: {error}.") from None


def _with_value(table: Any, keys: list[str], value: Any, whole_key: str) -> dict[str, Any]:
    """A copy of `table` with the value set, or removed if it is None."""
    if is_backtrader_class(table):
        table = component_of(table)()
    if isinstance(table, Settings) and not isinstance(table, GivenPrices):
        given = {key: getattr(table, key) for key in table.model_fields_set}
        table = {"name": type(table), **given} if isinstance(table, Component) else given
    elif isinstance(table, str):
        table = {"name": table}
    if not isinstance(table, Mapping):
        raise InputError(f"{whole_key} cannot be set, because its parent is not a table.")
    key, *deeper = keys
    if deeper:
        value = _with_value(table.get(key) or {}, deeper, value, whole_key)
    return {k: v for k, v in {**table, key: value}.items() if v is not None}

"""Describes the installed components, from their own declarations."""

import inspect
import json
from typing import Any

import pandas as pd
from pydantic.fields import FieldInfo

from plugfolio.components.base import Component
from plugfolio.errors import InputError, suggestion
from plugfolio.registry import HOOK_OF_KIND, Entry, Registry
from plugfolio.settings import Settings


def plugins(name: str | None = None) -> pd.DataFrame:
    """What is installed, plugins that failed to load included; or one component's parameters."""
    registry = Registry()
    if name is None:
        return installed(registry)
    tables = [parameters(entry.component) for entry in entries_named(registry, name)]
    return pd.concat(tables, ignore_index=True)


def installed(registry: Registry) -> pd.DataFrame:
    """`kind,name,package,version,summary` for each component, and for each failure."""
    kinds = list(HOOK_OF_KIND)
    entries = sorted(
        registry.entries, key=lambda e: (kinds.index(e.component.kind), e.component.name)
    )
    lines = [
        (
            e.component.kind,
            e.component.name,
            e.package.name,
            e.package.version,
            summary(e.component),
        )
        for e in entries
    ]
    lines += [("load error", "", p.name, p.version, why) for p, why in registry.failures]
    return pd.DataFrame(lines, columns=["kind", "name", "package", "version", "summary"])


def entries_named(registry: Registry, name: str) -> list[Entry]:
    """The components of any kind that have this name."""
    if entries := [entry for entry in registry.entries if entry.component.name == name]:
        return entries
    hint = suggestion(name, (entry.component.name for entry in registry.entries))
    raise InputError(f"No component is named '{name}'. {hint}")


def summary(component: type[Component]) -> str:
    """The first line of the class's own docstring."""
    return inspect.cleandoc(component.__doc__ or "").partition("\n")[0]


def parameters(settings: type[Settings]) -> pd.DataFrame:
    """`parameter,default,description` for each field."""
    lines = [
        (key, _default(field), " ".join((field.description or "").split()))
        for key, field in settings.model_fields.items()
    ]
    return pd.DataFrame(lines, columns=["parameter", "default", "description"])


def _default(field: FieldInfo) -> str:
    if isinstance(field.default_factory, type) and issubclass(field.default_factory, Settings):
        return ""
    return (
        "required" if field.is_required() else _toml(field.get_default(call_default_factory=True))
    )


def _toml(value: Any) -> str:
    if isinstance(value, Settings):
        value = value.as_table()
    if isinstance(value, dict):
        pairs = ", ".join(f"{key} = {_toml(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    return "" if value is None else json.dumps(value, default=str)

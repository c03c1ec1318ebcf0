"""The config's JSON Schema, for editors."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from plugfolio.components.base import Component
from plugfolio.config.model import Config
from plugfolio.registry import Registry


def config_schema() -> dict[str, Any]:
    """The schema of a config, with every installed component."""
    components = [entry.component for entry in Registry().entries]
    kinds = Component.__subclasses__()
    models: list[type[BaseModel]] = [Config, *kinds, *components]
    references, schema = models_json_schema([(model, "validation") for model in models])
    definitions = schema["$defs"]

    def definition(model: type[BaseModel]) -> Any:
        return definitions[references[model, "validation"]["$ref"].rpartition("/")[2]]

    for component in components:
        definition(component).setdefault("properties", {})["name"] = {"const": component.name}
    for kind in kinds:
        own = [component for component in components if issubclass(component, kind)]
        by_name = {"enum": [component.name for component in own]}
        definition(kind).clear()
        definition(kind)["anyOf"] = [*(references[one, "validation"] for one in own), by_name]
    whole = {**definition(Config), "$defs": definitions}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_with_lone_values(whole)}


def _with_lone_values(schema: Any) -> Any:
    """Where a config takes a list, it also takes one value."""
    if isinstance(schema, list):
        return [_with_lone_values(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "array" and "items" in schema:
        notes = {key: schema[key] for key in ("description", "default") if key in schema}
        return {"anyOf": [schema, schema["items"]], **notes}
    return {key: _with_lone_values(value) for key, value in schema.items()}

"""Words pydantic's findings as one message about the config."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

_CLEARER = {
    "tuple_type": "should be a value or a list of values",
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "too_short": "should not be empty",
}


def explain(error: ValidationError) -> str:
    """The first finding about each key, in one line."""
    by_key = {tuple(finding["loc"][:2]): finding for finding in reversed(error.errors())}
    return " ".join(map(_sentence, reversed(by_key.values())))


def _sentence(finding: ErrorDetails) -> str:
    # The location also names the member of a union that was tried.
    parts = (part for part in finding["loc"] if isinstance(part, str) and part.isidentifier())
    key = ".".join(part for part in parts if part not in ("float", "int", "str"))
    if finding["type"] == "missing":
        return f"{key} is required."
    if finding["type"] == "value_error":
        text = finding["msg"].removeprefix("Value error, ")
        return f"{key}: {text}" if key else text
    rule = _CLEARER.get(finding["type"]) or finding["msg"].removeprefix("Input ").split(", un")[0]
    return f"{key} {rule}, but is {finding['input']!r}."

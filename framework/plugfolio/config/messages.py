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
    """Each finding with its dotted key, in one line."""
    return " ".join(dict.fromkeys(map(_sentence, error.errors())))


def _sentence(finding: ErrorDetails) -> str:
    key = ".".join(part for part in finding["loc"] if isinstance(part, str))
    if finding["type"] == "missing":
        return f"{key} is required."
    if finding["type"] == "value_error":
        text = finding["msg"].removeprefix("Value error, ")
        return f"{key}: {text}" if key else text
    rule = _CLEARER.get(finding["type"]) or finding["msg"].removeprefix("Input ").split(", un")[0]
    return f"{key} {rule}, but is {finding['input']!r}."

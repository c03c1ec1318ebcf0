"""The starter config."""

from importlib.resources import files
from pathlib import Path

from plugfolio.errors import InputError


def new_config(out: str | Path | None = None) -> str:
    """Return a commented config that runs as it is, and write it to `out`, which must be new."""
    text = (files(__package__) / "starter.toml").read_text("utf-8")
    if out is not None:
        if Path(out).exists():
            raise InputError(f"{out} exists already. Name a new file.")
        Path(out).parent.mkdir(parents=True, exist_ok=True)
        Path(out).write_text(text, "utf-8")
    return text

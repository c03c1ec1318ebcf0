"""Forecasts and fits on disk. An entry that is damaged or unwritable is computed again."""

import hashlib
import json
import math
import os
import shutil
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from plugfolio.arrays import AnyArray
from plugfolio.components.base import Component
from plugfolio.errors import InputError
from plugfolio.experiment import Experiment
from plugfolio.forecasting.fingerprint import code_fingerprint

DEFAULT_LIMIT_MB = 2000
_SHARE_CLEARED_AHEAD = 0.02


def cache_folder() -> Path:
    """Where the forecasts are kept."""
    root = os.environ.get("PLUGFOLIO_CACHE_DIR") or platformdirs.user_cache_dir("plugfolio")
    return Path(root) / "forecasts"


def cache_size() -> int:
    """The bytes in use."""
    return sum(size for _, size, _ in _shelves())


def clear_cache() -> None:
    """Remove every stored forecast."""
    _trim(0)


def _shelves() -> list[tuple[float, int, Path]]:
    """The last use, size and folder of each model's forecasts."""
    shelves = []
    for folder in cache_folder().glob("[0-9a-f]" * 32):
        with suppress(OSError), os.scandir(folder) as files:  # Another run may be removing it.
            shelves.append((folder.stat().st_mtime, sum(f.stat().st_size for f in files), folder))
    return shelves


def _trim(limit: float, keep: Path | None = None) -> float:
    """Keep the most recently used shelves that fit, and return the bytes that are left."""
    for _, size, folder in sorted(_shelves(), key=lambda s: (s[2] == keep, s), reverse=True):
        if size < limit or folder == keep:
            limit -= size
        else:
            shutil.rmtree(folder, ignore_errors=True)
    return limit


def _limit() -> float:
    text = os.environ.get("PLUGFOLIO_CACHE_MB", str(DEFAULT_LIMIT_MB))
    if not text.isdigit():
        raise InputError(f"PLUGFOLIO_CACHE_MB must be a whole number of megabytes, not '{text}'.")
    return int(text) * 1e6


class Shelf:
    """The entries of one model on one market. An entry is a line of JSON and then raw arrays, so
    loading it runs no code."""

    def __init__(self, *key: object) -> None:
        self._folder = cache_folder() / _digest(key)
        self._limit, self._room, self._full = _limit(), 0.0, False
        with suppress(OSError):
            os.utime(self._folder)

    def get(self, key: object) -> tuple[Any, dict[str, AnyArray]] | None:
        """The stored facts and arrays, if there is a sound entry."""
        path = self._folder / _digest(key)
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if content[:4] != _seal(path, content[4:]):
            return None
        offset = content.index(b"\n", 4) + 1
        facts, layout = json.loads(content[4:offset])
        arrays = {}
        for name, dtype, shape in layout:
            arrays[name] = (
                np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape).copy()
            )
            offset += arrays[name].nbytes
        return facts, arrays

    def put(self, key: object, facts: object, arrays: Mapping[str, AnyArray]) -> None:
        """Store an entry, whole or not at all."""
        layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
        head = json.dumps([facts, layout]).encode() + b"\n"
        content = b"".join([head, *(array.tobytes() for array in arrays.values())])
        path, draft = self._folder / _digest(key), self._folder / f"{uuid.uuid4().hex}.tmp"
        if not self._make_room(len(content) + 4):
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_seal(path, content) + content)
            draft.replace(path)
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def _make_room(self, size: int) -> bool:
        """False once this shelf alone fills the cache."""
        if size > self._room and not self._full:
            # Measuring reads every entry's size, so one look pays for many entries.
            ahead = max(size, self._limit * _SHARE_CLEARED_AHEAD)
            self._room = ahead + min(_trim(self._limit - ahead, self._folder), 0)
            self._full = size > self._room
        self._room -= size
        return not self._full


def shelf_for(model: Component, experiment: Experiment, purpose: object) -> Shelf | None:
    """The model's shelf for this data and seed; None if its code cannot be pinned down."""
    code = code_fingerprint(model.parts(), model.named_paths(), experiment.registry)
    seed = experiment.config.backtest.seed
    return (
        None
        if code is None
        else Shelf(purpose, code, model.as_table(), experiment.market.fingerprint, seed)
    )


def _digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:32]


def _seal(path: Path, content: bytes) -> bytes:
    """A checksum that covers the entry's place too, so that a misplaced file is not served."""
    return zlib.crc32(content, zlib.crc32(f"{path.parent.name}/{path.name}".encode())).to_bytes(4)

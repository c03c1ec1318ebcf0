"""Forecasts on disk. An entry that is damaged, or cannot be written, is computed again."""

import hashlib
import json
import os
import shutil
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs

from plugfolio.arrays import AnyArray, Ints
from plugfolio.components.signal import Forecast
from plugfolio.errors import InputError

DEFAULT_LIMIT_MB = 2000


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


def _trim(limit: float) -> None:
    kept = 0
    for _, size, folder in sorted(_shelves(), reverse=True):
        kept += size
        if kept >= limit:
            shutil.rmtree(folder, ignore_errors=True)


def _limit() -> float:
    text = os.environ.get("PLUGFOLIO_CACHE_MB", str(DEFAULT_LIMIT_MB))
    if not text.isdigit():
        raise InputError(f"PLUGFOLIO_CACHE_MB must be a whole number of megabytes, not '{text}'.")
    return int(text) * 1e6


class ForecastCache:
    """One model's forecasts on one market, a file for each day and set of eligible stocks."""

    def __init__(self, *key: object) -> None:
        self._folder = cache_folder() / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        with suppress(OSError):
            if self._folder.is_dir():
                os.utime(self._folder)
            else:
                _trim(_limit())
                self._folder.mkdir(parents=True, exist_ok=True)

    def get(self, row: int, stocks: Ints, symbols: pd.Index) -> Forecast | None:
        """The stored forecast, if there is a sound one."""
        path = self._path(row, stocks)
        try:
            content = path.read_bytes()
        except OSError:
            return None
        return _decode(content[4:], symbols) if content[:4] == _seal(path, content[4:]) else None

    def put(self, row: int, stocks: Ints, symbols: pd.Index, forecast: Forecast) -> None:
        """Store a forecast, whole or not at all."""
        path, content = self._path(row, stocks), _encode(forecast, symbols)
        draft = path.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(_seal(path, content) + content)
            draft.replace(path)
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def _path(self, row: int, stocks: Ints) -> Path:
        return self._folder / f"{row}-{hashlib.sha256(stocks.tobytes()).hexdigest()[:24]}"


def _seal(path: Path, content: bytes) -> bytes:
    """A checksum that covers the entry's place too, so that a misplaced file is not served."""
    return zlib.crc32(content, zlib.crc32(f"{path.parent.name}/{path.name}".encode())).to_bytes(4)


def _encode(forecast: Forecast, symbols: pd.Index) -> bytes:
    """A line of JSON and then raw arrays: nothing that runs code when it is loaded."""
    arrays: dict[str, AnyArray] = {
        "stocks": symbols.get_indexer(forecast.values.index),
        "values": forecast.values.to_numpy(),
        **({} if forecast.path is None else {"path": forecast.path.to_numpy()}),
        **{f".{name}": array for name, array in forecast.diagnostics.items()},
    }
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    head = json.dumps([forecast.horizon, bool(forecast.ranks_only), forecast.fallbacks, layout])
    return b"".join([head.encode(), b"\n", *(array.tobytes() for array in arrays.values())])


def _decode(content: bytes, symbols: pd.Index) -> Forecast:
    head, _, body = content.partition(b"\n")
    horizon, ranks_only, fallbacks, layout = json.loads(head)
    arrays, offset = {}, 0
    for name, dtype, shape in layout:
        arrays[name] = np.frombuffer(body, dtype, int(np.prod(shape)), offset).reshape(shape).copy()
        offset += arrays[name].nbytes
    index = symbols[arrays["stocks"]]
    path = arrays.get("path")
    return Forecast(
        pd.Series(arrays["values"], index, copy=False),
        horizon,
        ranks_only,
        None if path is None else pd.DataFrame(path, pd.RangeIndex(1, len(path) + 1), index),
        {name[1:]: array for name, array in arrays.items() if name.startswith(".")},
        tuple(fallbacks),
    )

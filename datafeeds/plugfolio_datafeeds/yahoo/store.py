"""The local store: one Parquet file for each symbol, replaced whole or not at all."""

import datetime as dt
import json
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import platformdirs
import pyarrow as pa

from plugfolio import InputError, replacing_file
from plugfolio_datafeeds.yahoo.client import Download

FORMAT = 1
_KEY = b"plugfolio"


def default_folder() -> Path:
    """Downloads are data that cannot always be had again, so they do not live in the cache."""
    root = os.environ.get("PLUGFOLIO_DATA_DIR") or platformdirs.user_data_dir("plugfolio")
    return Path(root) / "yahoo"


@dataclass(frozen=True)
class Stored:
    """What a file of the store says about itself."""

    first: dt.date
    last: dt.date
    days: int
    through: dt.date
    blanked: int
    fetched: dt.datetime


@dataclass(frozen=True)
class Store:
    """A folder of downloads, which the `files` source can read as well."""

    folder: Path

    def path(self, symbol: str) -> Path:
        name = quote(symbol, safe="^=")
        return self.folder / f"{'%2E' + name[1:] if name.startswith('.') else name}.parquet"

    def about(self, symbol: str) -> Stored | None:
        """None if the symbol is not stored."""
        import pyarrow.parquet

        path = self.path(symbol)
        if not path.exists():
            return None
        try:
            footer = pyarrow.parquet.read_metadata(path)
            facts = json.loads(footer.metadata[_KEY])
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{path} is damaged, or no download of plugfolio's. Move it."
            ) from None
        if facts["format"] > FORMAT:
            raise InputError(f"{path} was written by a later plugfolio. Upgrade to read it.")
        first, last, through = (
            dt.date.fromisoformat(facts[k]) for k in ("first", "last", "through")
        )
        fetched = dt.datetime.fromisoformat(facts["fetched"])
        return Stored(first, last, footer.num_rows, through, facts["blanked"], fetched)

    def put(self, symbol: str, download: Download) -> None:
        import pyarrow.parquet

        bars = download.bars.copy()
        bars.insert(1, "symbol", symbol)
        facts = {
            "format": FORMAT,
            "first": bars["date"].iloc[0].date().isoformat(),
            "last": bars["date"].iloc[-1].date().isoformat(),
            "through": download.through.isoformat(),
            "blanked": download.blanked,
            "fetched": dt.datetime.now(dt.UTC).isoformat(),
        }
        table = pa.Table.from_pandas(bars, preserve_index=False)
        with replacing_file(self.path(symbol)) as draft:
            pyarrow.parquet.write_table(
                table.replace_schema_metadata({_KEY: json.dumps(facts)}), draft
            )

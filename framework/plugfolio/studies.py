"""What a study of a paper is given, and what it hands back."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plugfolio.errors import InputError, listing
from plugfolio.output.csv_files import as_inert_text, write_csv
from plugfolio.output.folders import write_folder
from plugfolio.report.blocks import Section


@dataclass(frozen=True)
class StudyOptions:
    """The arguments of `plugfolio study`."""

    data: Path
    tables_only: bool = False
    stocks: int | None = None
    jobs: int | None = None
    cache: bool = True
    progress: bool = False

    def __post_init__(self) -> None:
        if not self.data.is_dir():
            raise InputError(f"The data must be a folder, and {self.data} is none.")
        if self.stocks is not None and self.stocks < 1:
            raise InputError(f"stocks must be 1 or more, not {self.stocks}.")

    @property
    def execution(self) -> dict[str, Any]:
        """The keywords to pass on to `run`, `sweep` and `assess`."""
        return {"jobs": self.jobs, "cache": self.cache, "progress": self.progress}

    def files(self, *names: str) -> list[Path]:
        """These files of the folder, each of which must exist."""
        if missing := [name for name in names if not (self.data / name).is_file()]:
            raise InputError(f"The study needs {listing(missing)} in the folder {self.data}.")
        return [self.data / name for name in names]

    def subset(self, symbols: Sequence[str]) -> list[str]:
        """At most `stocks` of them, the same ones each time, sorted."""
        drawn = np.random.default_rng(0).permutation(sorted(symbols))[: self.stocks]
        return sorted(drawn.tolist())


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """A paper's experiment, run again."""

    name: str
    title: str
    subtitle: str
    lead: str
    """The outcome, in a few sentences."""
    tables: Mapping[str, pd.DataFrame]
    """By the name of its CSV file, without the extension."""
    sections: Sequence[Section] = ()
    """The report. Without any, none is written."""
    warnings: Sequence[str] = ()

    def __repr__(self) -> str:
        return f"Study: {self.title}\n{self.lead}\nTables: {', '.join(self.tables)}"

    def report(self) -> str:
        """The report, as one HTML page."""
        from plugfolio.report.page import drawing, page, rendered

        with drawing():
            drawn = [rendered(section) for section in self.sections]
        return page(self.title, self.subtitle, self.lead, self.warnings, drawn)

    def save(self, out: str | Path | None = None) -> Path:
        """Write the tables, the summary and the report, by default under `runs/`."""

        def write(folder: Path) -> None:
            for name, table in self.tables.items():
                write_csv(as_inert_text(table), folder / f"{name}.csv")
            summary = {"format": 1, "study": self.name, "on": self.subtitle, "outcome": self.lead}
            text = json.dumps({**summary, "warnings": list(self.warnings)}, indent=2)
            (folder / "summary.json").write_text(text + "\n")
            if self.sections:
                (folder / "report.html").write_text(self.report(), "utf-8")

        return write_folder(out, f"{self.name}-study", write)


StudyFunction = Callable[[StudyOptions], Study]

"""Output folders and files that appear whole or not at all."""

import datetime as dt
import errno
import hashlib
import json
import re
import shutil
import stat
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from plugfolio.errors import InputError, listing

RUNS = Path("runs")
MANIFEST = ".plugfolio.json"
_ABANDONED_AFTER_SECONDS = 24 * 3600
_NAME_TAKEN = errno.EEXIST, errno.ENOTEMPTY


def require_replaceable(out: str | Path | None) -> None:
    """Refuse a destination that holds anything but an earlier, unchanged output."""
    if out is None:
        return
    _require_no_file_above(folder := Path(out))
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(f"The output folder {folder} is the working folder. Name a new one.")
    if foreign := _foreign_files(folder):
        raise InputError(
            f"{folder} holds files that plugfolio did not write, or that were changed since: "
            f"{listing(foreign)}. Move them, or name another folder."
        )


def _foreign_files(folder: Path) -> list[str]:
    """Read again if another run swapped the folder meanwhile."""
    while before := _identity(folder):
        with suppress(FileNotFoundError):
            foreign = _not_in_manifest(folder)
            if _identity(folder) == before:
                return foreign
    return []


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_ctime_ns


def _not_in_manifest(folder: Path) -> list[str]:
    try:
        written = dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        written = {}
    return [
        path.name
        for path in sorted(folder.iterdir())
        if not (path.name == MANIFEST and written)
        and not (path.name in written and path.is_file() and _digest(path) == written[path.name])
    ]


def write_folder(out: str | Path | None, name: str, write: Callable[[Path], None]) -> Path:
    """Let `write` fill a hidden folder, and rename it to `out`, or to a new folder in `runs/`."""
    parent = RUNS if out is None else Path(out).resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(parent)
    draft = _hidden_path(parent)
    draft.mkdir()
    try:
        write(draft)
        digests = {path.name: _digest(path) for path in sorted(draft.iterdir())}
        (draft / MANIFEST).write_text(json.dumps(digests, indent=1))
        if out is None:
            return _rename_to_new(draft, name)
        _replace(draft, Path(out))
        return Path(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` if the block succeeds."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    _require_no_file_above(path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():  # Such as /dev/stdout.
        yield path
        return
    target = path.resolve()
    draft = _hidden_path(target.parent)
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _require_no_file_above(folder: Path) -> None:
    for path in (folder, *folder.absolute().parents):
        with suppress(FileNotFoundError, NotADirectoryError):
            if not stat.S_ISDIR(path.stat().st_mode):
                raise InputError(f"The output cannot go to {folder}, because {path} is a file.")


def _hidden_path(parent: Path) -> Path:
    return parent / f".plugfolio-{uuid.uuid4().hex[:12]}"


def _rename_to_new(draft: Path, name: str) -> Path:
    slug = re.sub(r"[^\w.]+", "-", name, flags=re.ASCII).strip("-.")[:60] or "run"
    stem = f"{slug}-{dt.datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = draft.with_name(stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            return draft.rename(folder)  # Fails if a run of the same second took the name.
        except OSError:
            if not folder.exists():
                raise
    raise AssertionError


def _replace(draft: Path, out: Path) -> None:
    target = out.resolve()
    while draft.exists():
        require_replaceable(out)
        # In plain sight, so that a kill between the two renames hides no finished run.
        earlier = target.with_name(f"{target.name[:60]}-earlier-{uuid.uuid4().hex[:6]}")
        with suppress(FileNotFoundError):
            target.rename(earlier)
        try:
            draft.rename(target)
        except BaseException as error:
            if getattr(error, "errno", None) not in _NAME_TAKEN:  # Else another run came between.
                with suppress(OSError):
                    earlier.rename(target)
                raise
        with suppress(OSError):
            shutil.rmtree(earlier.rename(_hidden_path(draft.parent)))


def _remove_abandoned_drafts(parent: Path) -> None:
    """What killed runs left behind."""
    for draft in parent.glob(".plugfolio-" + "[0-9a-f]" * 12):
        with suppress(OSError):
            if time.time() - draft.stat().st_ctime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

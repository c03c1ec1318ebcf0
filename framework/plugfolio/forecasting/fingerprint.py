"""A hash of what, beside their parameters, decides what components compute: code and files."""

import hashlib
import re
import site
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from plugfolio.components.base import Component
from plugfolio.local_plugins import PREFIX
from plugfolio.registry import Registry

_IMPORTED_AT = time.time()
# Parsing every file would take longer than many runs. A name too many does no harm.
_IMPORT = re.compile(rb"""(?:from +(\w+)[\w.]* +import\b|import(?: +|_module\(["'])([\w., ]+))""")


def code_fingerprint(
    parts: Sequence[Component], paths: Sequence[Path], registry: Registry
) -> str | None:
    """The hash, or None if the components' code cannot be pinned down and must not be cached.

    That is so for a class that no plugin supplies, which may read a notebook's variables, and
    for code that was edited after this process imported it.
    """
    if not all(map(registry.supplies, parts)):
        return None
    roots = {type(part).__module__.partition(".")[0] for part in parts}
    code = _code_files(roots)
    # A local plugin is loaded afresh when it changes, under a name that holds its content's hash.
    local = {Path(str(sys.modules[root].__file__)) for root in roots if root.startswith(PREFIX)}
    if code is None or any(file.stat().st_mtime > _IMPORTED_AT for file in set(code) - local):
        return None
    classes = sorted({(type(part).__module__, type(part).__qualname__) for part in parts})
    digest = hashlib.sha256(repr((classes, sys.version, _installed())).encode())
    for file in (*code, *(file for path in paths for file in _files_under(path))):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


@cache
def source_digest(package: str) -> str | None:
    """A hash of a package's Python files, wherever they are installed; None if it is not."""
    if (spec := find_spec(package)) is None:
        return None
    places = map(Path, spec.submodule_search_locations or [str(spec.origin)])
    files = (file for place in places for file in _files_under(place) if file.suffix == ".py")
    return hashlib.sha256(repr(sorted(f.read_text("latin-1") for f in files)).encode()).hexdigest()


def _library_folders() -> list[Path]:
    folders = (*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"))
    return [Path(folder) for folder in folders]


def _installed() -> list[str]:
    """Every distribution with its version, since any of them may be behind a result."""
    return sorted(path.name for folder in _library_folders() for path in folder.glob("*.dist-info"))


def _code_files(roots: set[str]) -> list[Path] | None:
    """The files of these packages, and of what they import that pip did not install."""
    libraries = _library_folders()
    files: list[Path] = []
    pending, seen = sorted(roots), set(roots)
    while pending:
        name = pending.pop()
        try:
            spec = find_spec(name)
        except ValueError:  # A module without a spec, such as __main__.
            spec = None
        places = spec and (
            spec.submodule_search_locations or (spec.has_location and [str(spec.origin)])
        )
        if not places and name in roots:
            return None
        for place in map(Path, places or ()):
            if name in roots or not any(map(place.is_relative_to, libraries)):
                own = list(_files_under(place))
                sources = (file.read_bytes() for file in own if file.suffix == ".py")
                imported = {name for text in sources for name in _imported_names(text)}
                pending += sorted(imported - seen - sys.stdlib_module_names)
                seen |= imported
                files += own
    return files


def _imported_names(source: bytes) -> Iterator[str]:
    for package, modules in _IMPORT.findall(source):
        for module in (package or modules).decode().split(","):
            if (name := re.split(r"[. ]", module.strip())[0]).isidentifier():
                yield name


def _files_under(path: Path) -> Iterator[Path]:
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file() and "__pycache__" not in file.parts:
            yield file

"""A working plugin package to start from."""

import keyword
import re
import shutil
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from plugfolio.errors import InputError, suggestion
from plugfolio.registry import API_VERSION, Registry

_SIGNAL = '[signal]\nname = "momentum"\n\n[select]\ntop = 5\n'
_SAMPLE = '[data]\nname = "sample"\n\n'
EXAMPLE_OF_KIND = {
    "signal": _SAMPLE + '[signal]\nname = "$name"\n\n[select]\ntop = 5\n',
    "graph": _SAMPLE + '[signal]\nname = "gedmd"\ngraph = { name = "$name" }\n',
    "regulariser": _SAMPLE + '[signal]\nname = "dmd"\nregulariser = { name = "$name" }\n',
    "allocator": _SAMPLE + _SIGNAL + '\n[allocator]\nname = "$name"\n',
    "strategy": _SAMPLE + _SIGNAL + '\n[strategy]\nname = "$name"\n',
    "source": '[data]\nname = "$name"\n\n' + _SIGNAL,
}


def new_plugin(name: str, kind: str, parent: str | Path = ".") -> Path:
    """Write the package `name` into a new folder under `parent`, and return the folder."""
    if kind not in EXAMPLE_OF_KIND:
        raise InputError(f"'{kind}' is no kind of plugin. {suggestion(kind, EXAMPLE_OF_KIND)}")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"'{name}' cannot name a package. Use letters, digits and hyphens.")
    folder, module = Path(parent, name), name.lower().replace("-", "_")
    if folder.exists():
        raise InputError(f"{folder} exists already. Choose another name.")
    taken = {entry.component.name for entry in Registry().entries}
    if keyword.iskeyword(module) or find_spec(module) or name in taken:
        raise InputError(f"'{name}' is the name of a Python module or a component. Choose another.")

    def template(file: str) -> str:
        return (files(__package__) / "templates" / f"{file}.txt").read_text("utf-8")

    texts = {
        "pyproject.toml": template("pyproject"),
        "README.md": template("readme"),
        "example.toml": EXAMPLE_OF_KIND[kind] + "\n[backtest]\nstart = 2021-01-01\n",
        f"src/{module}/__init__.py": template(kind),
        f"src/{module}/py.typed": "",
        f"tests/test_{module}.py": template("test"),
    }
    words = {"name": name, "module": module, "kind": kind, "api": API_VERSION}
    # The suffix keeps the class apart from the names that its module imports.
    words["Class"] = module.title().replace("_", "") + "Plugin"
    try:
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(Template(text).substitute(words), "utf-8")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder

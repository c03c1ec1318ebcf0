"""Writes reference.md from the declarations of the config, the components and the hooks."""

import inspect
from pathlib import Path

from plugfolio import catalogue, hookspecs
from plugfolio.config.model import Backtest, Config
from plugfolio.data.universe import Universe
from plugfolio.registry import HOOK_OF_KIND, Registry
from plugfolio.selection import Select


def described(heading, settings):
    rows = [
        f"| `{key}` | {default if default in ('', 'required') else f'`{default}`'} | {text} |"
        for key, default, text in catalogue.parameters(settings).itertuples(index=False)
    ]
    table = ["| Key | Default | Meaning |", "|---|---|---|", *rows, ""] if rows else []
    return [f"### {heading}", "", inspect.cleandoc(settings.__doc__), "", *table]


def reference():
    lines = ["# Reference", "", "`make docs` writes this page from the declarations.", ""]
    lines += ["## Config tables", "", *described("Top level", Config)]
    for table in (Universe, Select, Backtest):
        lines += described(f"[{table.__name__.lower()}]", table)
    built_in = [e.component for e in Registry().entries if e.package.name == "plugfolio"]
    for kind, hook in HOOK_OF_KIND.items():
        lines += [f"## {hook.removeprefix('plugfolio_').replace('_', ' ').capitalize()}", ""]
        for component in built_in:
            lines += described(component.name, component) if component.kind == kind else []
    lines += ["## Hooks", "", "| Hook | What it does |", "|---|---|"]
    for name, hook in vars(hookspecs).items():
        if name.startswith("plugfolio_"):
            arguments = ", ".join(inspect.signature(hook).parameters)
            lines.append(f"| `{name}({arguments})` | {hook.__doc__} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), "utf-8")

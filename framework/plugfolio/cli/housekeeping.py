"""The commands about the installation: plugins, starter files and the cache."""

import inspect
import json
from pathlib import Path
from typing import Annotated

import typer

from plugfolio import catalogue
from plugfolio.cli.options import OutFile
from plugfolio.cli.terminal import print_table
from plugfolio.config.schema import config_schema
from plugfolio.forecasting.cache import cache_folder, cache_size, clear_cache
from plugfolio.registry import Registry
from plugfolio.scaffold.config import new_config
from plugfolio.scaffold.plugin import EXAMPLE_OF_KIND, new_plugin


def add_commands(app: typer.Typer) -> None:
    app.command()(plugins)
    new = typer.Typer(help="Write a starter config or plugin.", no_args_is_help=True)
    new.command()(config)
    new.command()(plugin)
    app.add_typer(new, name="new")
    app.command()(schema)
    app.command()(cache)


def plugins(name: Annotated[str | None, typer.Argument(help="A component.")] = None) -> None:
    """List what is installed, or show one component's parameters."""
    registry = Registry()
    if name is None:
        print_table(catalogue.installed(registry))
        typer.echo(f"\nBundled configs: {', '.join(sorted(registry.configs()))}")
        return
    for entry in catalogue.entries_named(registry, name):
        component, package = entry.component, entry.package
        typer.echo(f"{name}: {component.kind} from {package.name} {package.version}\n")
        typer.echo(inspect.cleandoc(component.__doc__ or "") + "\n")
        if component.model_fields:
            print_table(catalogue.parameters(component))
        else:
            typer.echo("It has no parameters.")


def config(
    file: Annotated[Path | None, typer.Argument(help="The same as --out.")] = None,
    out: OutFile = None,
) -> None:
    """Write a commented config that runs as it is."""
    path = file or out
    text = new_config(path)
    typer.echo(text if path is None else f"Wrote {path}. Run it: plugfolio run {path}\n", nl=False)


def plugin(
    name: Annotated[str, typer.Argument(help="The package, its folder and its component.")],
    kind: Annotated[str, typer.Option(help=f"One of: {', '.join(EXAMPLE_OF_KIND)}.")] = "signal",
) -> None:
    """Write a working plugin package into a new folder."""
    folder = new_plugin(name, kind)
    steps = (f"pip install ./{folder}", f"pytest {folder}", f"plugfolio run {folder}/example.toml")
    typer.echo("\n  ".join([f"Wrote {folder}. Next:", *steps]))


def schema() -> None:
    """Print the JSON Schema of configs, installed plugins included."""
    typer.echo(json.dumps(config_schema(), indent=1))


def cache(clear: Annotated[bool, typer.Option("--clear", help="Empty it.")] = False) -> None:
    """Show where the forecast cache is and its size, or empty it."""
    if clear:
        clear_cache()
    typer.echo(f"{cache_folder()}: {cache_size() / 1e6:,.1f} MB")

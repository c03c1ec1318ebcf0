"""Finds the installed plugins and looks their components up by name."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from plugfolio import hookspecs
from plugfolio.components.backtrader_class import component_of, is_backtrader_class
from plugfolio.components.base import Component
from plugfolio.errors import ComponentError, InputError, PlugfolioError, suggestion

if TYPE_CHECKING:
    from plugfolio.studies import StudyFunction

API_VERSION = 1
"""Rises when a contract changes in a way that breaks plugins."""

HOOK_OF_KIND = {
    "signal model": "plugfolio_signal_models",
    "graph builder": "plugfolio_graph_builders",
    "regulariser": "plugfolio_regularisers",
    "allocator": "plugfolio_allocators",
    "strategy": "plugfolio_strategies",
    "data source": "plugfolio_data_sources",
}


@dataclass(frozen=True)
class Package:
    """Where a plugin came from."""

    name: str
    version: str


@dataclass(frozen=True)
class Entry:
    """A component class and the package that registered it."""

    component: type[Component]
    package: Package


class Registry:
    """The plugins of one use of plugfolio. One that fails to load is noted, and the rest work."""

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs)
        self._packages: dict[str, Package] = {}
        self._roots: set[str] = set()
        self.entries: list[Entry] = []
        self.failures: list[tuple[Package, str]] = []
        for point in entry_points(group=hookspecs.PROJECT):
            assert point.dist is not None
            package = Package(point.dist.name, point.dist.version)
            try:
                self.add(point.load(), package)
            except (Exception, SystemExit) as error:
                self.failures.append((package, f"{type(error).__name__}: {error}"))

    def add(self, plugin: object, package: Package) -> None:
        """Register a module or object that has hook implementations, whole or not at all."""
        if (declared := getattr(plugin, "PLUGFOLIO_API", API_VERSION)) != API_VERSION:
            raise ValueError(
                f"it was written for plugin API {declared!r}, and this plugfolio has API "
                f"{API_VERSION}. Upgrade the older of the two."
            )
        if self._manager.is_registered(plugin):
            return
        key = f"{package.name} {len(self._packages)}"
        self._packages[key] = package
        try:
            self._manager.register(plugin, key)
            self._manager.check_pending()
            entries = [Entry(component, package) for component in self._components_of(key)]
        except BaseException:
            self._manager.unregister(name=key)
            raise
        self.entries += entries
        self._roots.add(getattr(plugin, "__name__", "").partition(".")[0])

    def _components_of(self, key: str) -> Iterator[type[Component]]:
        for kind, hook in HOOK_OF_KIND.items():
            for implementation in getattr(self._manager.hook, hook).get_hookimpls():
                if implementation.plugin_name != key:
                    continue
                for given in implementation.function():
                    component = component_of(given) if is_backtrader_class(given) else given
                    if not isinstance(component, type) or getattr(component, "kind", "") != kind:
                        raise TypeError(f"{hook} returned {component!r}, which is no {kind} class")
                    if not hasattr(component, "name"):
                        raise TypeError(f"{component.__name__} has no `name`")
                    yield component

    def find(self, kind: str, name: str) -> type[Component]:
        """The one component of this kind and name."""
        of_kind = [entry for entry in self.entries if entry.component.kind == kind]
        named = [entry for entry in of_kind if entry.component.name == name]
        if len(named) > 1:
            packages = " and ".join(entry.package.name for entry in named)
            raise InputError(
                f"the {kind} '{name}' is supplied by both {packages}. Uninstall or rename one."
            )
        if not named:
            hint = suggestion(name, (entry.component.name for entry in of_kind))
            broken = "".join(
                f" The plugin package {package.name} failed to load ({why})."
                for package, why in self.failures
            )
            raise InputError(f"no {kind} is named '{name}'. {hint}{broken}")
        return named[0].component

    def package_of(self, component: Component) -> Package | None:
        """The package that registered this component's class, if one did."""
        return next((e.package for e in self.entries if e.component is type(component)), None)

    def supplies(self, component: Component) -> bool:
        """Whether its class is registered, or at least stands in a module of a plugin."""
        kind = type(component)
        return self.package_of(component) is not None or (
            kind.__module__.partition(".")[0] in self._roots
            and getattr(sys.modules.get(kind.__module__), kind.__qualname__, None) is kind
        )

    def studies(self) -> dict[str, "StudyFunction"]:
        """The studies by name."""
        replies, _ = self.call("plugfolio_studies")
        return {name: study for studies in replies for name, study in studies.items()}

    def configs(self) -> dict[str, Path]:
        """The bundled configs by name."""
        replies, _ = self.call("plugfolio_configs")
        return {path.stem: path for paths in replies for path in paths}

    def call(
        self, hook: str, then: Callable[[Any], Any] | None = None, **arguments: object
    ) -> tuple[list[Any], list[PlugfolioError]]:
        """Call each plugin's hook apart, so that one failure costs only that plugin's reply.

        `then` is applied to each reply, and its failure counts as the plugin's.
        """
        replies, errors = [], list[PlugfolioError]()
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            try:
                reply = implementation.function(*map(arguments.get, implementation.argnames))
                replies.append(then(reply) if then else reply)
            except Exception as error:
                package = self._packages[implementation.plugin_name].name
                errors.append(
                    ComponentError(f"{hook} of {package} failed: {type(error).__name__}: {error}")
                )
        return replies, errors

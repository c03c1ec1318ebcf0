"""What a config needs before its components can be looked up: packages and local plugins."""

from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from plugfolio.errors import InputError
from plugfolio.local_plugins import load_local_plugin
from plugfolio.registry import Package, Registry
from plugfolio.settings import OneOrMany, Settings


class Requirements(Settings):
    """The top-level keys that are acted on first."""

    plugins: OneOrMany[Path] = ()
    """Python files with hooks, which are run when the config is loaded."""
    requires: OneOrMany[str] = ()
    """Packages that must be installed, such as "acme-signals>=1.2"."""

    def satisfy(self, registry: Registry) -> None:
        """Check the packages, and register the files."""
        _require_installed(self.requires)
        for path in dict.fromkeys(self.plugins):
            module = load_local_plugin(path)
            if not any(name.startswith("plugfolio_") for name in vars(module)):
                raise InputError(
                    f"The plugin {path} has no hook. Return its components from one, such as "
                    "plugfolio_signal_models."
                )
            try:
                registry.add(module, Package(path.name, module.__name__[-12:]))
            except Exception as error:
                raise InputError(f"The plugin {path} failed to load: {error}") from error


def _require_installed(requirements: Iterable[str]) -> None:
    from packaging.requirements import InvalidRequirement, Requirement

    for text in requirements:
        try:
            requirement = Requirement(text)
            installed = version(requirement.name)
        except InvalidRequirement:
            raise InputError(
                f"requires: '{text}' is not a requirement such as acme>=1.2."
            ) from None
        except PackageNotFoundError:
            raise InputError(f"The config requires {text}, which is not installed.") from None
        if not requirement.specifier.contains(installed, prereleases=True):
            raise InputError(f"The config requires {text}, but {installed} is installed.")

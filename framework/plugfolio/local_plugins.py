"""Loads the Python files that a config names in `plugins`."""

import hashlib
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from plugfolio.errors import InputError

PREFIX = "plugfolio_local_"


def load_local_plugin(path: Path) -> ModuleType:
    """The file as a module that is named after its content, so that an edit gives a new one."""
    import cloudpickle

    if not path.is_file() or path.suffix != ".py":
        raise InputError(f"plugins: {path} is not a Python file.")
    source = path.read_bytes()
    name = PREFIX + hashlib.sha256(bytes(path) + source).hexdigest()[:24]
    if name not in sys.modules:
        spec = spec_from_file_location(name, path)
        assert spec is not None
        sys.modules[name] = module = module_from_spec(spec)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise InputError(
                f"The plugin {path} failed to load: {type(error).__name__}: {error}"
            ) from error
        # Workers cannot import it, so its classes travel to them whole.
        cloudpickle.register_pickle_by_value(module)
    return sys.modules[name]

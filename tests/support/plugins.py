"""Installs a plugin module as pip would, through a real entry point."""

import importlib
import sys
import textwrap
import uuid

from plugfolio.forecasting import fingerprint


def install(source, package, tmp_path, monkeypatch):
    folder, module = tmp_path / f"site-{package}", f"plugin_{uuid.uuid4().hex}"
    info = folder / f"{package.replace('-', '_')}-1.2.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text(f"[plugfolio]\n{module} = {module}\n")
    path = folder / f"{module}.py"
    path.write_text("from plugfolio import *\n" + textwrap.dedent(source))
    monkeypatch.syspath_prepend(folder)
    restart(path, monkeypatch)
    return path


def restart(path, monkeypatch):
    """Forget the module, as a new process would."""
    sys.modules.pop(path.stem, None)
    importlib.invalidate_caches()
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(fingerprint, "_IMPORTED_AT", path.stat().st_mtime + 1e-4)


def signal_plugin(name, body):
    return f"""
import numpy as np, pandas as pd

class Model(SignalModel):
    name = "{name}"

    def predict(self, history):
        {body}

@hookimpl
def plugfolio_signal_models():
    return [Model]
"""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from plugfolio.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("PLUGFOLIO_TEST_EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

REFERENCE = os.environ.get("PLUGFOLIO_REFERENCE_DIR")
REFERENCE = REFERENCE and Path(REFERENCE).resolve()


@pytest.fixture(autouse=True)
def own_folders(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLUGFOLIO_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("PLUGFOLIO_DEBUG", raising=False)


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE:
        pytest.skip("needs the reference prices: set PLUGFOLIO_REFERENCE_DIR")
    return REFERENCE


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def invoke(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return invoke

"""Killed runs, a full disk, a damaged or small cache, and runs at the same time."""

import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import plugfolio
from plugfolio.forecasting.cache import Shelf, cache_folder, cache_size
from plugfolio.output import folders
from tests.support import killed_runs
from tests.support.killed_runs import contents
from tests.support.markets import write

CONFIG = """
data = { name = "synthetic", stocks = 6, days = 200 }
signal = { name = "linear", window = 8, horizon = 5, min_training_days = 40, refit = 60 }
select.top = 2
"""
# Under a limit on file size, Python without -B would leave bytecode files cut short.
COMMAND = [sys.executable, "-Bm", "plugfolio", "run", "mine.toml", "--no-report", "--out", "out"]


@pytest.fixture
def config():
    return write("mine.toml", CONFIG)


def test_a_kill_at_any_change_to_the_disk_loses_nothing():
    points = subprocess.check_output([sys.executable, "-B", killed_runs.__file__], text=True)
    assert int(points) > 20


@pytest.mark.parametrize("room", [100, 5000])
def test_a_full_disk_gets_one_message_and_keeps_the_earlier_run(config, room):
    plugfolio.run(config, select={"top": 1}, cache=False, out="out", report=False)
    before = contents("out")
    done = subprocess.run(
        COMMAND,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1 and done.stderr.startswith("Error: ")
    assert done.stderr.count("\n") == 1 and "too large" in done.stderr
    assert contents("out") == before and not list(Path().glob(".plugfolio-*"))
    assert plugfolio.run(config).forecasts.equals(plugfolio.run(config, cache=False).forecasts)


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_cache_serves_no_wrong_forecast(config, seed):
    rng, expected = np.random.default_rng(seed), plugfolio.run(config).forecasts
    entries = {path: path.read_bytes() for path in sorted(cache_folder().glob("*/*"))}
    assert len(entries) > 10
    for path, content in entries.items():
        at = rng.integers(len(content))
        flipped = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
        another = list(entries.values())[rng.integers(len(entries))]
        path.write_bytes([b"", content[:at], flipped, another, bytes(at)][rng.integers(5)])
    pd.testing.assert_frame_equal(plugfolio.run(config).forecasts, expected, check_exact=True)


def test_the_cache_keeps_its_limit_while_it_fills(monkeypatch):
    monkeypatch.setenv("PLUGFOLIO_CACHE_MB", "1")
    for model in ("earlier", "later"):
        shelf = Shelf(model)
        for day in range(30):
            shelf.put(day, None, {"values": np.full(8000, day)})
            assert cache_size() <= 1e6
    assert Shelf("earlier").get(0) is None and Shelf("later").get(3)[1]["values"][0] == 3


def test_two_runs_at_once_share_a_cache_and_a_folder(config):
    both = [subprocess.Popen(COMMAND, stdout=subprocess.DEVNULL) for _ in range(2)]
    plugfolio.run(config, cache=False, out="alone", report=False)
    assert [process.wait() for process in both] == [0, 0]
    assert contents("out") == contents("alone")


def test_writers_that_race_for_a_folder_leave_one_whole():
    def replace_often(text):
        for _ in range(150):
            folders.write_folder("out", "", lambda f: [write(f / name, text) for name in "abc"])

    with ThreadPoolExecutor(4) as writers:
        list(writers.map(replace_often, "1234"))
    assert [path.name for path in Path().iterdir()] == ["out"]
    assert len({contents("out")[name] for name in "abc"}) == 1


def test_only_drafts_that_are_a_day_old_are_removed(monkeypatch):
    draft, mine = write(".plugfolio-0123456789ab/a", ""), write(".plugfolio-notes/a", "")
    folders.write_folder("out", "", lambda _: None)
    assert draft.exists()
    monkeypatch.setattr(folders, "_ABANDONED_AFTER_SECONDS", -1)
    folders.write_folder("again", "", lambda _: None)
    assert mine.exists() and not draft.parent.exists()

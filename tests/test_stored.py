"""What earlier releases wrote must open. Add a folder for each new format, and never edit one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import plugfolio
from plugfolio import InputError
from plugfolio.output import run_folder
from plugfolio_datafeeds.yahoo import store

STORED = Path(__file__).with_name("stored")


@pytest.fixture(params=sorted(path.name for path in STORED.iterdir()))
def stored(request):
    return shutil.copytree(STORED / request.param, Path("runs"))


def test_the_current_formats_are_kept_here():
    assert (STORED / f"format-{run_folder.FORMAT}/run").is_dir()
    assert (STORED / f"format-{store.FORMAT}/yahoo").is_dir()


def test_a_stored_run_repeats_is_counted_and_can_be_replaced(stored):
    again = plugfolio.run(stored / "run/config.toml", out="again", report=False)
    for name in ("equity", "positions", "transactions", "targets", "forecasts"):
        old, new = (pd.read_csv(f"{folder}/{name}.csv") for folder in (stored / "run", "again"))
        pd.testing.assert_frame_equal(new[old.columns], old, rtol=1e-9)
    metrics = json.loads((stored / "run/summary.json").read_bytes())["metrics"]
    assert {name: again.metrics[name] for name in metrics} == pytest.approx(metrics)
    assert plugfolio.runs()["best_total_return"].tolist() == pytest.approx(
        [metrics["total_return"]]
    )
    plugfolio.run("momentum", out=stored / "run", report=False)
    assert plugfolio.runs()["name"].tolist() != [again.config.name]


def test_stored_downloads_run_offline(stored):
    result = plugfolio.run(
        data={"name": "yahoo", "store": stored / "yahoo"},
        universe={"symbols": ["AAA"]},
        backtest={"benchmark": "^IX"},
    )
    assert result.equity["benchmark"].iloc[-1] == pytest.approx(1e6 * 109 / 100)
    bars = plugfolio.read_prices(stored / "yahoo/AAA.parquet").to_frame()
    assert bars["adj_close"].tolist() == pytest.approx([0.9 * close for close in range(100, 110)])


def test_a_store_from_a_later_release_is_refused(stored, monkeypatch):
    monkeypatch.setattr(store, "FORMAT", 0)
    with pytest.raises(InputError, match="later plugfolio"):
        store.Store(stored / "yahoo").about("AAA")

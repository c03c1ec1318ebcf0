"""The real yfinance client against stand-in replies. Nothing reaches the network."""

import datetime as dt
import json
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yfinance
from curl_cffi import requests

import plugfolio
import plugfolio_datafeeds
from examples import study_data
from plugfolio import InputError, PlugfolioError
from plugfolio.testing import check_component
from plugfolio_datafeeds.yahoo import client, fetching
from plugfolio_datafeeds.yahoo.source import Yahoo
from plugfolio_strategies.studies.gedmd.setting import Setting
from tests.support.markets import write

ZONE = "America/New_York"


def stamp(moment):
    return int(pd.Timestamp(moment).timestamp())


def chart(days=60, factor=0.9, last="2024-03-28", closes_at="2024-03-28 20:00Z"):
    opens = pd.date_range(end=last, periods=days, tz=ZONE) + pd.Timedelta(hours=9.5)
    close = [100.0 + day for day in range(days)]
    hours = {
        "start": stamp(closes_at) - 23_400,
        "end": stamp(closes_at),
        "gmtoffset": 0,
        "timezone": "EDT",
    }
    quote = {"open": list(close), "high": close, "low": close, "close": close, "volume": [9] * days}
    return {
        "meta": {
            "currency": "USD",
            "instrumentType": "EQUITY",
            "exchangeTimezoneName": ZONE,
            "firstTradeDate": stamp(opens[0]),
            "regularMarketTime": stamp(opens[-1]),
            "currentTradingPeriod": {name: dict(hours) for name in ("pre", "regular", "post")},
        },
        "timestamp": [min(stamp(moment), int(time.time()) - 1) for moment in opens],
        "events": {"dividends": {"1": {"amount": 1.0, "date": stamp(opens[-5])}}},
        "indicators": {
            "quote": [quote],
            "adjclose": [{"adjclose": [price * factor for price in close]}],
        },
    }


class StandIn:
    def __init__(self):
        self.charts, self.faults, self.asked, self.pauses = {}, {}, [], []

    def request(self, method, url, params=None, **_):
        status, body = 200, "crumb"
        if "/chart/" in url:
            symbol = url.rpartition("/")[2]
            fault = None
            if "period1" in params:
                self.asked.append(symbol)
                fault = self.faults.get(symbol) and self.faults[symbol].pop(0)
            if isinstance(fault, BaseException):
                raise fault
            missing = {"description": "No data found, symbol may be delisted"}
            found = symbol in self.charts
            reply = {
                "result": [self.charts[symbol]] if found else None,
                "error": None if found else missing,
            }
            status, body = fault or (200 if found else 404, json.dumps({"chart": reply}))
        elif "/quote" in url:
            body = "{}"
        return SimpleNamespace(
            raise_for_status=lambda: None,
            status_code=status,
            text=body,
            content=body.encode(),
            url=url,
            json=lambda: json.loads(body),
        )


@pytest.fixture
def yahoo(monkeypatch, tmp_path, tmp_path_factory):
    server = StandIn()
    server.charts = {"AAA": chart(), "BRK-B": chart(), "^IX": chart()}
    monkeypatch.setattr(requests.Session, "request", lambda _, *a, **k: server.request(*a, **k))
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=server.pauses.append))
    monkeypatch.setenv("PLUGFOLIO_DATA_DIR", str(tmp_path / "data"))
    yfinance.set_tz_cache_location(str(tmp_path_factory.mktemp("yfinance")))
    yfinance.data.YfData.cache_get.cache_clear()
    return server


@pytest.fixture
def later(monkeypatch):
    monkeypatch.setattr(fetching, "_RESUME_WITHIN", dt.timedelta(0))


def run(*symbols, **data):
    return plugfolio.run(
        data={"name": "yahoo", **data}, universe={"symbols": symbols}, backtest={"benchmark": "^IX"}
    )


def stored():
    return plugfolio.read_prices("data/yahoo").to_frame()


def test_a_run_downloads_once_and_then_works_offline(yahoo):
    first = run("AAA", "BRK.B")
    assert yahoo.asked == ["AAA", "BRK-B", "^IX"]
    assert stored().iloc[0][["symbol", "close", "adj_close"]].tolist() == ["AAA", 100, 90]
    yahoo.charts.clear()
    pd.testing.assert_frame_equal(run("AAA", "BRK.B").equity, first.equity)
    assert len(yahoo.asked) == 3 and set(first.targets["symbol"]) == {"AAA", "BRK.B"}
    assert yfinance.config.debug.hide_exceptions


def test_an_update_replaces_the_whole_history(yahoo, later, cli):
    assert cli("data", "fetch", "AAA").status == 0
    yahoo.charts["AAA"] = chart(days=62, factor=0.5, last="2024-03-30")
    assert "2024-03-30" in cli("data", "fetch", "AAA").out
    assert set(stored()["adj_close"] / stored()["close"]) == {0.5} and len(stored()) == 62


def test_a_rate_limit_is_waited_out(yahoo):
    yahoo.faults["AAA"] = [(429, "Too Many Requests")] * 4
    assert plugfolio_datafeeds.fetch("AAA")["days"].tolist() == [60]
    assert yahoo.pauses == [2, 8]


def test_an_outage_is_bounded_and_the_next_fetch_resumes(yahoo):
    others = [f"S{number}" for number in range(9)]
    yahoo.charts |= {symbol: chart() for symbol in others}
    yahoo.faults = {symbol: [requests.exceptions.Timeout("slow")] * 99 for symbol in others}
    with pytest.raises(PlugfolioError, match=r"failed for S0, S1, S2 .*S3.*not tried") as raised:
        plugfolio_datafeeds.fetch(["AAA", *others])
    assert raised.value.exit_status == 1 and sum(yahoo.pauses) == 3 * 40
    yahoo.faults, yahoo.asked = {}, []
    plugfolio_datafeeds.fetch(["AAA", *others])
    assert yahoo.asked == others


def test_an_unknown_symbol_does_not_shrink_the_universe(yahoo):
    with pytest.raises(InputError, match="Yahoo has no prices for NOPE"):
        run("NOPE", "AAA")
    assert not yahoo.pauses and set(stored()["symbol"]) == {"AAA", "^IX"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda reply: reply["meta"].update(firstTradeDate=stamp("2020-01-01")), "starts late"),
        (lambda reply: reply["meta"].update(regularMarketTime=stamp("2024-06-01")), "ends early"),
        (lambda reply: reply["indicators"].pop("adjclose"), "no adjusted closes"),
        (
            lambda reply: reply["indicators"]["adjclose"][0]["adjclose"].__setitem__(59, None),
            "no adjusted closes",
        ),
        (
            lambda reply: reply["indicators"]["quote"][0]["close"].__setitem__(
                slice(5, 55), [None] * 50
            ),
            "blank",
        ),
    ],
)
def test_a_partial_reply_is_not_stored(yahoo, damage, message):
    damage(yahoo.charts["AAA"])
    with pytest.raises(PlugfolioError, match=message):
        plugfolio_datafeeds.fetch("AAA")
    assert not list(Path().rglob("*.parquet"))


def test_a_cut_or_shorter_reply_keeps_the_stored_copy(yahoo, later):
    plugfolio_datafeeds.fetch("AAA")
    before = stored()
    yahoo.faults["AAA"] = [(200, '{"chart": {"resu')] * 4
    with pytest.raises(PlugfolioError, match="JSONDecodeError"):
        plugfolio_datafeeds.fetch("AAA")
    yahoo.charts["AAA"] = chart(days=20)
    with pytest.raises(PlugfolioError, match="fewer days than the stored copy"):
        plugfolio_datafeeds.fetch("AAA")
    pd.testing.assert_frame_equal(stored(), before)


def test_an_unfinished_day_is_left_out_and_older_downloads_end_the_data(yahoo):
    now = pd.Timestamp.now(ZONE)
    for symbol, closing in (("AAA", now + pd.Timedelta(hours=1)), ("^IX", now), ("BRK-B", now)):
        yahoo.charts[symbol] = chart(last=now.date(), closes_at=closing)
    last = plugfolio_datafeeds.fetch(["AAA", "BRK.B"])["last"]
    assert list(last) == [now.date() - dt.timedelta(days=1), now.date()]
    result = run("AAA", "BRK.B")
    assert result.equity.index[-1].date() == last["AAA"] and "download of AAA" in result.warnings[0]


def test_zero_opens_are_blanked_and_reported(yahoo):
    yahoo.charts["AAA"]["indicators"]["quote"][0]["open"][3] = 0.0
    assert "now blank, for AAA" in run("AAA").warnings[0]
    assert stored()["open"].isna().sum() == 1


def test_the_source_keeps_its_contract(yahoo):
    assert check_component(Yahoo(symbols=["AAA"])) is None


def test_the_example_builds_the_gedmd_studys_folder_without_delisted_stocks(yahoo):
    yahoo.charts = {s: chart(1400, last="2021-11-30") for s in ("AAA", "BRK-B", "XLE")}
    lines = "Symbol,Name,Sector\nAAA,A,Energy\nGONE,G,Energy\nBRK.B,B,Financials\n"
    study_data.gedmd(write("constituents.csv", lines), Path())
    setting = Setting.load(plugfolio.StudyOptions(Path()))
    assert setting.stocks == {"XLE": ["AAA"], "XLF": ["BRK.B"]} and setting.left_out == ["GONE"]

"""The same prices in every layout, and vendors' layouts with made-up numbers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import plugfolio
from plugfolio import InputError, read_prices
from tests.support.markets import long_bars, write

BARS = long_bars(7).set_index("date").round(4).reset_index()
FIELDS = ["open", "high", "low", "close", "adj_close", "volume"]
NONE = float("nan")


def one_file_each(bars, save):
    Path("folder").mkdir()
    for symbol, own in bars.groupby("symbol"):
        save(own.drop(columns="symbol").set_index("date"), f"folder/{symbol}")
    return "folder"


def saved(save, name):
    save(name)
    return name


def two_levels(bars, order=(0, 1)):
    wide = bars.pivot(index="date", columns="symbol", values=FIELDS).rename_axis("Date")
    return (
        wide.rename_axis(columns=["Price", "Ticker"])
        .reorder_levels(order, axis=1)
        .sort_index(axis=1)
    )


LAYOUTS = {
    "long csv": lambda b: saved(lambda p: b.to_csv(p, index=False), "a.csv"),
    "long csv with a row counter": lambda b: saved(b.to_csv, "a.csv"),
    "long parquet": lambda b: saved(b.to_parquet, "a.parquet"),
    "indexed parquet": lambda b: saved(
        b.astype({"symbol": "category"}).set_index(["symbol", "date"]).to_parquet, "a.parquet"
    ),
    "long excel": lambda b: saved(lambda p: b.to_excel(p, index=False, startrow=2), "a.xlsx"),
    "german": lambda b: saved(
        lambda p: (
            b[::-1]
            .rename(columns=str.upper)
            .to_csv(p, sep=";", decimal=",", date_format="%d.%m.%Y", index=False, encoding="utf-16")
        ),
        "a.TXT",
    ),
    "csv each": lambda b: one_file_each(b, lambda own, p: own.to_csv(p + ".csv")),
    "glob": lambda b: one_file_each(b, lambda own, p: own.to_csv(p + ".tsv", sep="\t")) + "/S*.tsv",
    "parquet each": lambda b: one_file_each(
        b, lambda own, p: own.tz_localize("Asia/Tokyo").to_parquet(p + ".parquet")
    ),
    "excel each": lambda b: one_file_each(b, lambda own, p: own.to_excel(p + ".xlsx")),
    "overlapping list": lambda b: [
        saved(b[:300].to_csv, "a.csv"),
        saved(b[200:].to_parquet, "b.parquet"),
    ],
    "yfinance csv": lambda b: saved(two_levels(b).to_csv, "a.csv"),
    "yfinance by ticker": lambda b: saved(two_levels(b, (1, 0)).to_csv, "a.csv"),
    "yfinance parquet": lambda b: saved(two_levels(b).to_parquet, "a.parquet"),
    "yfinance excel": lambda b: saved(two_levels(b).to_excel, "a.xlsx"),
}


def assert_same_run(data, reference):
    runs = [
        plugfolio.run(data=d, signal={"name": "momentum", "days": 5}, strategy={"every": 4})
        for d in (data, reference)
    ]
    pd.testing.assert_frame_equal(runs[0].transactions, runs[1].transactions, check_exact=True)
    assert len({run.experiment.market.fingerprint for run in runs}) == 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_run(layout):
    assert_same_run({"path": LAYOUTS[layout](BARS)}, BARS)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "excel"])
def test_wide_closes(suffix):
    wide = BARS.pivot(index="date", columns="symbol", values="close").rename_axis(None)
    path = saved(getattr(wide, f"to_{suffix}"), f"a.{suffix.replace('excel', 'xlsx')}")
    assert_same_run({"path": path}, BARS[["date", "symbol", "close"]])


def test_dataframes():
    assert_same_run(two_levels(BARS), BARS)
    assert_same_run(BARS.set_index(["date", "symbol"]).rename_axis([None, None]), BARS)


# Each holds a bar of 2024-01-15: open 10, high 12, low 9, close 11, volume 1,500,000.
VENDORS = {
    "akshare": (
        "日期,开盘,收盘,最高,最低,成交量,成交额,换手率\n2024-01-15,10,11,12,9,15000,1.6e7,3",
        NONE,
    ),
    "tushare": (
        "ts_code,trade_date,open,high,low,close,pre_close,vol\n6.SH,20240115,10,12,9,11,8,15000",
        NONE,
    ),
    "ariva": (
        "Datum;Erster;Hoch;Tief;Schlusskurs;Stuecke;Volumen\n2024-01-15;10,00;12,00;9,00;11,00;1.500.000;16.000.000",
        NONE,
    ),
    "investing": (
        '"Date","Price","Open","High","Low","Vol.","Change %"\n"01/15/2024","11","10","12","9","1.50M","1.1%"',
        NONE,
    ),
    "nasdaq": (
        "Date, Close/Last, Volume, Open, High, Low\n01/15/2024, $11, 1500000, $10, $12, $9",
        NONE,
    ),
    "nse": (
        'Date ,series ,OPEN ,HIGH ,LOW ,PREV. CLOSE ,ltp ,close ,VOLUME \n15-Jan-24,EQ,10,12,9,8,11.5,11,"15,00,000"',
        NONE,
    ),
    "stooq": (
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>\nX.US,D,20240115,000000,10,12,9,11,1500000",
        NONE,
    ),
    "tiingo": (
        "date,close,high,low,open,volume,adjClose,adjHigh,adjLow,adjOpen,adjVolume,splitFactor\n2024-01-15T00:00:00.000Z,11,12,9,10,1500000,5.5,6,4.5,5,3000000,1",
        5.5,
    ),
    "adjusted only": (
        "date,adjClose,adjHigh,adjLow,adjOpen,adjVolume\n2024-01-15,11,12,9,10,1500000",
        11,
    ),
    "history()": (
        "Date,Open,High,Low,Close,Volume,Dividends,Stock Splits\n2024-01-15 00:00:00+05:30,10,12,9,11,1500000,0.5,2.0",
        11,
    ),
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_vendor_layouts(vendor):
    text, adjusted = VENDORS[vendor]
    (bar,) = read_prices(write("X.csv", text)).to_frame().to_dict("records")
    assert bar["date"] == pd.Timestamp("2024-01-15")
    np.testing.assert_equal([bar[field] for field in FIELDS], [10, 12, 9, 11, adjusted, 1.5e6])


def test_listed_dividends_and_splits_are_not_applied_again():
    rows = ["2024-01-15,10,0,0", "2024-01-16,10,0,0", "2024-01-17,10,0.5,2"]
    path = write("X.csv", "\n".join(["Date,Close,Dividends,Stock Splits", *rows]))
    assert plugfolio.run(data={"path": path}).returns.iloc[-1] == 0


def test_real_vendor_files(reference):
    refused = {"broken": "line 2: the row has 11 fields", "yfinance_3line": "not daily"}
    frames = {}
    for path in sorted(set((reference / "formats").iterdir()) - {reference / "formats/README.md"}):
        if reason := next(
            (why for start, why in refused.items() if path.name.startswith(start)), None
        ):
            with pytest.raises(InputError, match=reason):
                read_prices(path)
            continue
        frames[path.stem] = frame = read_prices(path).to_frame()
        for name in ("open", "close"):
            assert frame[name].between(frame["low"] * 0.999, frame["high"] * 1.001).all(), path
        assert frame["volume"].median() > 1e5 and (frame["date"].dt.day_of_week < 5).all(), path
    assert len(frames) == 21
    original, resaved = (
        frames["yfinance_multi_ticker"],
        frames["yfinance_multi_ticker_excel_resaved"],
    )
    pd.testing.assert_frame_equal(original, resaved, rtol=0.01)


def test_a_listed_split_that_was_not_applied_stops_the_run():
    rows = ["2024-01-15,40,0,0", "2024-01-16,40,0,0", "2024-01-17,10,0,4"]
    with pytest.raises(InputError, match="4-for-1 split"):
        plugfolio.run(
            data={"path": write("X.csv", "\n".join(["Date,Close,Dividends,Stock Splits", *rows]))}
        )

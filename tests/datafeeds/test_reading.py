"""The reader's own parsing, and what it refuses."""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plugfolio
from plugfolio import InputError, TableOptions, read_prices
from plugfolio.data import limits
from tests.support.markets import write


def read(text, encoding="utf-8", name="X.csv", **options):
    return read_prices(write(name, text, encoding), TableOptions(**options)).to_frame()


DATE_SPELLINGS = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y",
    "%y-%m-%d", "%y%m%d", "%Y%m%d%H%M%S", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%a, %d %b %Y", "%d%b%Y", "%Y年%m月%d日",
    "%Y-%m-%d 00:00:00+09:00", "%Y-%m-%dT23:30:00.000-05:00", "%m/%d/%Y 4:00 PM",
]  # fmt: skip


@pytest.mark.parametrize("spelling", DATE_SPELLINGS)
@given(st.dates(dt.date(1975, 1, 1), dt.date(2025, 1, 1)), st.integers(1, 45), st.booleans())
def test_a_date_is_read_right_or_refused(spelling, start, days, newest_first):
    dates = pd.bdate_range(start, periods=days)
    rows = [f'"{date.strftime(spelling)}",{price}' for price, date in enumerate(dates, 1)]
    try:
        frame = read("\n".join(["Date,Close", *(rows[::-1] if newest_first else rows)]))
    except InputError as error:
        assert days < 14 and "nothing in the file tells" in str(error)
    else:
        assert list(frame["date"]) == list(dates) and list(frame["close"]) == list(
            range(1, days + 1)
        )


@given(
    st.lists(st.integers(1, 10**9), min_size=1, max_size=5),
    st.integers(0, 4),
    st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\xa0"), (".", "'")]),
    st.sampled_from(["{}", "${}", " {} €"]),
    st.sampled_from(",;\t|"),
)
def test_a_number_is_read_right_or_refused(units, decimals, marks, decoration, separator):
    mark, group = marks
    prices = [unit / 10**decimals for unit in units]
    written = [f"{price:,.{decimals}f}".translate({44: group, 46: mark}) for price in prices]
    rows = [
        f'2024-01-{day:02}{separator}"{decoration.format(text)}"'
        for day, text in enumerate(written, 1)
    ]
    text = "\n".join([f"date{separator}close", *rows])
    assert list(read(text, decimal=mark)["close"]) == prices
    if separator == "," and (decimals, group) == (0, "."):
        return  # In a comma-separated file, 1.234 is a decimal.
    try:
        assert list(read(text)["close"]) == prices
    except InputError as error:
        assert decimals in (0, 3) and "no other number tells" in str(error)


CLEAN = "Date,Open,Close,Volume\n2024-01-15,10.5,11.25,1200\n2024-01-16,11.5,12.75,1300\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("00\n", "00,\n"),
        CLEAN.replace("Volume", "Volume,"),
        CLEAN.replace("Close", "CLOSE (USD)"),
        CLEAN.replace("Date", ""),
        CLEAN.replace("\n", "\n\n  \n,,,\n"),
        CLEAN.replace("2024-01-15", "45306").replace("2024-01-16", "45307"),
        CLEAN.replace("2024-01-15", "1705276800").replace("2024-01-16", "1705363200"),
        CLEAN.replace("1200", "1.2K"),
        "Prices of X, daily\nTicker,X\nDate,2024-02-01\n\n" + CLEAN + "Downloaded on 1 February\n",
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN + "2024-01-15,10.50,11.25,1200\n2024-01-17,null,null,null\n",
    ],
)
def test_ordinary_variations(text):
    pd.testing.assert_frame_equal(read(text), read(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    text = "Clôture de la société générale, à Paris\n" + CLEAN
    pd.testing.assert_frame_equal(read(text, encoding), read(CLEAN))


SYMBOLS = ["000001.SZ", "0700", "BRK.B", "DAY", "LOW", "NA", "NAN", "OPEN", "TRUE", "null"]


def test_symbols_stay_text_in_every_layout():
    long = "date,ticker,close\n" + "".join(f"2024-01-15,{symbol},5\n" for symbol in SYMBOLS)
    wide = ",".join(SYMBOLS) + "\n2024-01-15" + ",5" * len(SYMBOLS)
    for text in (long, "Date," + wide, "," + wide):
        assert list(read(text)["symbol"]) == SYMBOLS
    for symbol in SYMBOLS:
        write(f"files [1]/{symbol}.csv", CLEAN)
    assert list(read_prices("files [1]").symbols) == SYMBOLS
    assert list(read_prices("files [1]/N*.csv").symbols) == ["NA", "NAN"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "date,close\n01/02/2024,5\n01/03/2024,6\n",
            "line 2: '01/02/2024' .* day-first or month-first",
        ),
        (
            "date,close\n13/02/2024,5\n14/02/2024,5\n02/15/2024,6\n",
            "line 4: .* not a date in day-first order",
        ),
        (CLEAN + "\n2024-02-30,1,1,1\n", "line 5: '2024-02-30' in column 'Date' is not a date"),
        (CLEAN + ",1,1,1\n", "line 4: '' in column 'Date' is not a date"),
        (
            "Title\n\n" + CLEAN + "2024-01-15,10.5,99,1200\n",
            "line 4: X on 2024-01-15 has close 11.25, which conflicts with 99 in line 6",
        ),
        (CLEAN.replace("12.75", "0"), "line 3: '0' in column 'Close' is not a price above zero"),
        (CLEAN.replace("10.5", "-1"), "line 2: '-1' in column 'Open' is not a price above zero"),
        (CLEAN.replace("12.75", "inf"), "line 3: 'inf' .* not a finite number"),
        (CLEAN.replace("12.75", "#DIV/0!"), "line 3: .* is not a number"),
        (CLEAN.replace("12.75", '"12,75"'), "line 3: .* with the decimal mark '.'"),
        (CLEAN.replace("12.75", "12,75"), "line 3: the row has 5 fields, but the header has 4"),
        (CLEAN.replace(".", ","), "line 2: the row has 6 fields, but the header has 4"),
        (CLEAN + "2024-01-1", "line 4: the row has 1 fields"),
        (CLEAN.replace("Close", "Settle"), "has no price column among: Date, Open, Settle, Volume"),
        ("date,symbol\n2024-01-15,A\n", "has no price column"),
        ("when,close\n2024-01-15,5\n", "has no date column"),
        ("date,close,Close\n2024-01-15,5,6\n", "2 different columns named 'close'"),
        ("date,A,A\n2024-01-15,5,6\n", "two different columns for A"),
        ("date,close\n2024-01-15 10:00,5\n2024-01-15 11:00,5\n", "line 3: .* not daily"),
        (
            "date,close\n2024-01-05,5\n2024-01-12,5\n2024-01-19,5\n",
            "line 2: the bars are not daily",
        ),
        ("date,symbol,close\n2024-01-15,=1+1,5\n", "line 2: '=1\\+1' .* formula"),
        ("date,@A\n2024-01-15,5\n", "formula"),
        ("date,symbol,close\n2024-01-15,,5\n", "line 2: .* is empty"),
        (
            "date,open,adj close\n2024-01-15,5,4\n",
            "line 2: .* no close, so the open cannot be adjusted",
        ),
        ("date,close\n", "no rows of data"),
        ("date,close\n2024-01-15,\n", "every close is blank"),
        ("", "is empty"),
    ],
)
def test_refusals_name_the_file_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=f"X.csv.*{message}"):
        read(text)


def test_a_column_of_remarks_beside_wide_closes_is_ignored():
    assert list(read("Date ,A ,Remarks \n2024-01-15,5,checked\n")["symbol"]) == ["A"]


def test_refusals_across_rows_and_files():
    with pytest.raises(InputError, match="one stock spelt two ways"):
        read("date,symbol,close\n2024-01-15,ko,5\n2024-01-16,KO,5\n")
    raw = write("old/X.csv", CLEAN)
    with pytest.raises(InputError, match=r"X on 2024-01-15: .* cannot be mixed"):
        read_prices([raw, write("new/X.csv", "date,close,adj close\n2024-01-17,5,4\n")])
    with pytest.raises(InputError, match=r"old.X.csv, line 3: .* in new.X.csv, line 2"):
        read_prices([raw, write("new/X.csv", "date,close\n2024-01-16,5\n")])
    for name in ("X.parquet", "X.xlsx"):
        with pytest.raises(InputError, match=f"{name} cannot be read"):
            read(CLEAN, name=name)


def test_options_settle_what_is_ambiguous():
    text = 'When,Settle,Close\n01/02/2024,"1,234",9\n'
    columns = {"date": "when", "close": "Settle"}
    frame = read(text, columns=columns, date_order="day-first", decimal=",")
    assert (frame["date"][0], frame["close"][0]) == (pd.Timestamp("2024-02-01"), 1.234)
    frame = read(text, columns=columns, date_order="month-first", decimal=".")
    assert (frame["date"][0], frame["close"][0]) == (pd.Timestamp("2024-01-02"), 1234)


def test_a_time_zone_keeps_the_local_date():
    dates = pd.date_range("2024-03-08", periods=4, tz="Asia/Tokyo")
    prices = plugfolio.prices_from_frame(pd.DataFrame({"A": [1, 2, 3, 4]}, dates))
    assert list(prices.dates.day) == [8, 9, 10, 11]


def test_data_past_the_limit_is_refused_before_it_is_read(monkeypatch):
    days = pd.date_range("1990-01-01", periods=10_001)
    sparse = pd.DataFrame({"date": days, "symbol": [f"S{n}" for n in range(10_001)], "close": 1.0})
    with pytest.raises(InputError, match="limit is 100 million"):
        plugfolio.prices_from_frame(sparse)
    monkeypatch.setattr(limits, "MOST_SYMBOL_DAYS", 5_000)
    monkeypatch.setattr("plugfolio.data.reading.read_table", None)
    wide = pd.DataFrame(np.ones((200, 40)), days[:200]).add_prefix("S")
    for name, frame in {"long": sparse, "wide": wide}.items():
        frame.to_csv(f"{name}.csv")
        frame.to_parquet(f"{name}.parquet")
        for path in Path().glob(f"{name}.*"):
            with pytest.raises(InputError, match="symbol-days"):
                read_prices(path)


@pytest.mark.parametrize(
    "header",
    [
        "date,1. open,2. high,3. low,4. close,5. volume",
        "Index,X.Open,X.High,X.Low,X.Close,X.Volume",
        "Date,Open_X,High_X,Low_X,Close_X,Volume_X",
    ],
)
def test_fields_with_a_prefix_or_a_symbol(header):
    (bar,) = (
        read(f"{header}\n2024-01-15,10,12,9,11,500\n").drop(columns=["date", "adj_close"]).values
    )
    assert list(bar) == ["X", 10, 12, 9, 11, 500]


@pytest.mark.parametrize(
    "header",
    [
        "date,o,h,l,c",
        "date,A,B,C,A_volume",
        "date,a,b,Settle,Open Interest",
        "DATE,OPEN,HIGH,LOW,X",
    ],
)
def test_fields_are_never_taken_for_stocks(header):
    with pytest.raises(InputError, match="has no price column"):
        read(f"{header}\n2024-01-15,1,2,3,4\n")


def test_row_counters_are_no_stocks_and_tickers_no_headings():
    assert list(read("Unnamed: 0,index,date,A\n1,1,2024-01-15,5\n")["symbol"]) == ["A"]
    assert list(read(",DATA,TIC,VOL\n2024-01-15,5,6,7\n")["symbol"]) == ["DATA", "TIC", "VOL"]
    with pytest.raises(InputError, match="LAST could be the close"):
        read("date,AAPL,LAST\n2024-01-15,5,6\n")


def test_a_later_cell_does_not_decide_whether_an_extra_column_counts():
    rows = ["2024-01-15,5,12.5,100,x", "2024-01-16,5,NM,100,y", "2024-01-17,5,inf,100,z"]
    prices = read_prices(write("X.csv", "\n".join(["date,close,P/E,shares,note", *rows])))
    assert list(prices.columns) == ["close", "p_e", "shares"]
    np.testing.assert_equal(prices.columns["p_e"].ravel(), [12.5, np.nan, np.nan])
    assert prices.notes == (
        "X.csv, line 3: 'NM' in column 'P/E' is no number and counts as blank.",
    )


def test_dates_that_would_be_misread():
    months = pd.date_range("2018-01-01", periods=48, freq="MS").delete(20).strftime("%d/%m/%Y")
    tokyo_midnights = (
        pd.bdate_range("2024-01-08", periods=15, tz="Asia/Tokyo").as_unit("s").astype(int)
    )
    for dates, message in ((months, "nothing in the file tells"), (tokyo_midnights, "a day early")):
        with pytest.raises(InputError, match=message):
            read("date,close\n" + "".join(f"{date},5\n" for date in dates))
    assert read("date,close\n03. Mai 2024,5\n")["date"][0] == pd.Timestamp("2024-05-03")
    periods = pd.DataFrame({"A": [1]}, pd.period_range("2024-01-15", periods=1, freq="D"))
    assert plugfolio.prices_from_frame(periods).dates[0] == pd.Timestamp("2024-01-15")


def test_nothing_is_dropped_silently():
    write("folder/A.csv", CLEAN), write("folder/B.csv.gz", ""), write("folder/README.md", "")
    assert read_prices("folder").notes == ("Files of other kinds were not read: B.csv.gz.",)
    with pytest.raises(InputError, match="line 3: the row has 1 fields"):
        read("symbol,date,close\nA,2024-01-15,5\nA;2024-01-16;6\n")


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_stored_time_of_day_keeps_its_date_before_1970_too(unit):
    moments = pd.to_datetime(["1969-12-30 16:00", "1969-12-31 23:59", "1970-01-02 00:01"])
    pd.DataFrame({"date": moments.as_unit(unit), "close": [1.0, 2, 3]}).to_parquet("X.parquet")
    assert list(read_prices("X.parquet").dates) == list(moments.normalize())


def test_a_stored_price_without_a_date_is_refused():
    days = pd.to_datetime(["2024-01-02", None, "2024-01-04"])
    pd.DataFrame({"date": days, "close": [1.0, 2, 3]}).to_parquet("X.parquet")
    with pytest.raises(InputError, match="date"):
        read_prices("X.parquet")


@pytest.mark.parametrize("long", [True, False])
@pytest.mark.parametrize("kind", ["float64", "float64[pyarrow]"])
def test_prices_do_not_follow_later_changes_to_the_dataframe(long, kind):
    memory = np.array([1.0, 2, 3])
    closes = pd.array(memory, kind, copy=False)
    days = pd.bdate_range("2024-01-01", periods=3)
    columns = (
        {"date": days, "symbol": "A", "close": closes} if long else {"date": days, "A": closes}
    )
    prices = plugfolio.prices_from_frame(pd.DataFrame(columns, copy=False))
    memory[:] = 9
    assert prices.columns["close"].ravel().tolist() == [1, 2, 3]

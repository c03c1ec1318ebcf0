import pytest

import plugfolio
from plugfolio import InputError
from tests.support.markets import typed, write

PRICES = typed(A=[10] * 12, B=[20] * 12, NA=[30] * 12)
ROWS = """date,symbol,expected_return
2024-01-02,A,0.1
2024-01-02,B,0.2
2024-01-06,A,0.3
2024-01-09,NA,0.4
2024-01-02,ELSEWHERE,0.5
"""


def precomputed(date, rows=ROWS, **parameters):
    signal = {"name": "precomputed", "path": write("signal.csv", rows), **parameters}
    return plugfolio.forecast(data=PRICES, signal=signal, date=date).to_dict()


def test_momentum_continues_the_pace():
    signal = {"name": "momentum", "days": 2, "horizon": 4}
    made = plugfolio.forecast(data=typed(A=[7, 100, 90, 110], B=[7, 50, 60, 40]), signal=signal)
    assert made.to_dict() == pytest.approx({"A": 0.21, "B": -0.36})


@pytest.mark.parametrize(
    ("date", "parameters", "expected"),
    [
        ("2024-01-01", {}, {}),
        ("2024-01-02", {}, {"A": 0.1, "B": 0.2}),
        ("2024-01-05", {}, {"A": 0.1, "B": 0.2}),
        ("2024-01-08", {}, {"A": 0.3, "B": 0.2}),
        ("2024-01-02", {"lag": 1}, {}),
        ("2024-01-03", {"lag": 1}, {"A": 0.1, "B": 0.2}),
        ("2024-01-04", {"max_age": 2}, {"A": 0.1, "B": 0.2}),
        ("2024-01-05", {"max_age": 2}, {}),
        ("2024-01-08", {"max_age": 0}, {"A": 0.3}),
        ("2024-01-10", {"horizon": 1}, {"NA": 0.4}),
    ],
)
def test_precomputed_uses_what_was_known_and_has_not_expired(date, parameters, expected):
    assert precomputed(date, **parameters) == expected


@pytest.mark.parametrize(
    ("time", "usable"), [("16:00:00", True), ("21:30:00-05:00", False), ("4:30 PM", False)]
)
def test_a_value_stamped_after_the_close_waits_a_day(time, usable):
    rows = f"date,symbol,score\n2024-01-02 {time},A,1\n"
    assert bool(precomputed("2024-01-02", rows)) == usable and precomputed("2024-01-03", rows)


def test_rows_from_before_the_data_age_too():
    rows = "date,symbol,score\n2023-06-01,A,1\n2023-12-29,B,2\n"
    assert precomputed("2024-01-02", rows) == {"B": 2}


def test_editing_the_file_reaches_past_the_cache():
    assert precomputed("2024-01-02")["A"] == 0.1
    assert precomputed("2024-01-02", ROWS.replace("0.1", "0.7"))["A"] == 0.7


def test_conflicting_rows_are_refused():
    with pytest.raises(InputError, match=r"line 7.*conflicts"):
        precomputed("2024-01-02", ROWS + "2024-01-02,A,0.9\n")


def test_a_score_takes_top_but_no_threshold():
    path = write("scores.csv", "date,symbol,score\n2024-01-01,A,-3\n2024-01-01,B,-2\n")
    config = {"data": PRICES, "signal": {"name": "precomputed", "path": path}}
    result = plugfolio.run(config, select={"top": 1})
    assert list(result.targets["symbol"]) == ["B"]
    assert list(result.forecasts.columns) == ["date", "symbol", "score"]
    for select in (None, {"threshold": 0.1, "top": 1}):
        with pytest.raises(InputError, match="only ranks"):
            plugfolio.run(config, select=select)

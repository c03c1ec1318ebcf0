import datetime as dt

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plugfolio
from plugfolio import InputError
from tests.support.markets import FREE, factor_closes, typed, with_column, write

PRICES = typed(A=[10, 20, 30], B=[50, 60, 70], DOWN=[9, 8, 7]).assign(
    adj_close=lambda f: f["close"] / 2
)
CONFIG = {"data": PRICES, "signal": {"name": "momentum", "days": 1}, "backtest": FREE}


def orders(cash=1000, **options):
    return plugfolio.orders(CONFIG, cash=cash, **options)


def shares(table):
    return dict(zip(table["symbol"], table["shares"], strict=True))


def test_whole_shares_at_the_quoted_price_with_sales_first():
    table = orders(cash=300, holdings={"DOWN": 100, "A": 10})
    assert table.values.tolist() == [["DOWN", -100, 7, 0], ["A", 11, 30, 0.5], ["B", 9, 70, 0.5]]


@given(
    st.integers(0, 999),
    st.floats(10, 1e6),
    st.lists(st.integers(0, 300), min_size=6, max_size=6),
    st.sampled_from([0, 50]),
)
def test_the_cash_covers_the_orders_and_little_is_left(seed, cash, held, bps):
    closes = factor_closes(seed, 5, 6)
    table = plugfolio.orders(
        data=closes,
        signal={"name": "momentum", "days": 3},
        select={"top": 3},
        backtest={"commission_bps": bps, "slippage_bps": bps},
        cash=cash,
        holdings=dict(zip(closes, held, strict=True)),
    )
    values = (
        table["shares"]
        * table["price"]
        * (1 + bps / 1e4 * (table["shares"] > 0) - bps / 1e4 * (table["shares"] < 0))
    )
    left = cash - values.sum() - values.abs().sum() * bps / 1e4
    assert -1e-9 <= left <= 2 * table["price"][table["target_weight"] > 0].sum()


def test_the_command_says_how_old_the_data_is_and_ignores_the_end(cli):
    PRICES.to_csv("p.csv")
    config = write(
        "c.toml", '[data]\npath = "p.csv"\n[strategy]\nevery = 2\n[backtest]\nend = 2024-01-02\n'
    )
    outcome = cli(
        "orders", config, "--cash", "900", "--holdings", write("h.csv", "Ticker;Quantity\na;4\n")
    )
    assert outcome.out.splitlines()[:2] == [
        "symbol,shares,price,target_weight",
        "A,7,30,0.3333333333333333",
    ]
    age = (dt.date.today() - dt.date(2024, 1, 3)).days
    assert f"2024-01-03 ({age:,} days old). That is a decision day" in outcome.err
    assert (
        "not a decision day" in cli("orders", config, "--cash", "900", "--date", "2024-01-02").err
    )


def test_former_members_are_sold_and_strangers_left_alone():
    members = "symbol,start_date,end_date\nA,2020-01-01,\nB,2020-01-01,2024-01-02\nGONE,2020-01-01,2021-01-01\nDOWN,2030-01-01,\n"
    table = orders(
        cash=20,
        universe={"membership": write("m.csv", members)},
        holdings={"B": 4, "GONE": 5, "DOWN": 6, "MINE": 7},
    )
    assert shares(table) == {"B": -4, "GONE": -5, "A": 10}
    assert table.attrs["equity"] == 300
    assert "left alone and not counted: DOWN, MINE." in table.attrs["warnings"][0]


def test_the_sale_of_a_halted_stock_pays_for_nothing():
    table = orders(cash=100, data=typed(A=[10, 20], B=[10, 9], H=[50, None]), holdings={"H": 10})
    assert shares(table) == {"H": -10, "A": 5}
    assert any("No price on 2024-01-02 for H" in warning for warning in table.attrs["warnings"])


def test_quotes_are_the_next_close():
    quotes = write("q.csv", "symbol,price\nA,29\nB,77\nDOWN,7.5\n")
    table = orders(quotes=quotes)
    final = pd.concat(
        [PRICES, typed(A=[None] * 3 + [29], B=[None] * 3 + [77], DOWN=[None] * 3 + [7.5])]
    )
    pd.testing.assert_frame_equal(table, orders(data=final.assign(adj_close=final["close"] / 2)))
    assert shares(table) == {"B": 6, "DOWN": 66} and table.attrs["date"] == pd.Timestamp(
        "2024-01-04"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("symbol,price\nA,29\nB,77\n", "no price for DOWN"),
        ("symbol,price\nA,29\n", "fewer than half"),
        ("symbol,price\nA,15\nB,77\nDOWN,7\n", "like a 2-for-1 split"),
        ("symbol,price\nA,29\nA,28\n", "line 3: .* second price"),
        ("date,symbol,price\n2024-02-01,A,29\n", "Bring the data up to date"),
    ],
)
def test_bad_quotes(text, message):
    with pytest.raises(InputError, match=message):
        orders(quotes=write("q.csv", text))


def test_stop_levels_and_entry_limits():
    rules = {"stop_loss": 0.1, "trailing_stop": 0.2, "take_profit": 0.5, "entry_limit": 0.01}
    lots = "symbol,shares,entry_date,entry_price\nA,1,2024-01-02,19\nA,3,2024-01-03,23\nDOWN,5,2024-01-02,8.5\n"
    facts = orders(strategy=rules, holdings=write("h.csv", lots)).attrs
    assert facts["levels"]["A"] == pytest.approx({"entry_price": 22, "stop": 24, "take_profit": 33})
    assert facts["levels"]["DOWN"]["stop"] == pytest.approx(7.65)
    assert facts["limits"] == pytest.approx({"A": 30.3, "B": 70.7})
    assert "Already past a stop or profit target: DOWN" in facts["warnings"][-1]


def test_a_band_a_volume_cap_leverage_and_shorts():
    assert shares(
        orders(cash=30, holdings={"A": 16, "B": 7}, strategy={"no_trade_band": 0.05})
    ) == {"A": 0, "B": 0}
    thin = with_column(PRICES, "volume", A=[50] * 3, B=[900] * 3, DOWN=[9] * 3)
    assert shares(orders(data=thin, strategy={"max_volume_share": 0.1})) == {"A": 5, "B": 7}
    assert shares(orders(select={"top": 1, "bottom": 1}, strategy={"leverage": 4})) == {
        "DOWN": -285,
        "A": 66,
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": {"tranches": 2}}, "which tranche owns what"),
        (
            {"strategy": {"stop_loss": 0.1}, "holdings": "symbol,shares\nA,1\n"},
            "entry_price, .* none for A",
        ),
        (
            {"strategy": {"trailing_stop": 0.1}, "holdings": "symbol,shares,entry_price\nA,1,5\n"},
            "entry_date",
        ),
        ({"holdings": "symbol,shares\nA,\n"}, "line 2: .* not a number of shares"),
        ({"holdings": "symbol,shares\nA,1\nA,1\n"}, "line 3: repeats an earlier row"),
        ({"holdings": "symbol,value\nA,1\n"}, "has no shares column"),
        ({"holdings": "A,1\n"}, "needs the header"),
        ({"cash": 0}, "cannot be invested"),
        ({"cash": float("nan")}, "must be a number"),
    ],
)
def test_refusals(options, message):
    if "holdings" in options:
        options = options | {"holdings": write("h.csv", options["holdings"])}
    with pytest.raises(InputError, match=message):
        orders(**options)


def test_holdings_with_only_a_header_are_none():
    assert shares(orders(holdings=write("h.csv", "symbol,shares\n"))) == {"A": 16, "B": 7}


def test_dead_prices_size_nothing():
    prices = typed(A=[10] * 9, B=[10] * 9, DEAD=[100] + [None] * 8, X=[5] * 8 + [None])
    config = {"data": prices, "backtest": {"benchmark": "X", **FREE}}
    table = plugfolio.orders(config, cash=1000, holdings={"DEAD": 900}, strategy={"leverage": 2})
    assert shares(table) == {"DEAD": -900, "A": 100, "B": 100}
    with pytest.raises(InputError, match="hedge needs a price of X"):
        plugfolio.orders(config, cash=1000, strategy={"hedge": "value"})


def test_days_between_the_data_and_the_quotes_are_named():
    quotes = {"A": 29, "B": 77, "DOWN": 7}
    assert (
        "Nothing is known of 2024-01-04."
        in orders(quotes=quotes, date="2024-01-05").attrs["warnings"][1]
    )
    with pytest.raises(InputError, match="Saturday"):
        orders(quotes=quotes, date="2024-01-06")

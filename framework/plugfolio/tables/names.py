"""The one table of column names: what each role is called, best name first."""

import re
import unicodedata
from functools import lru_cache

_NAMES = {
    "date": "date, trade date, trading date, datetime, timestamp, datum, data, fecha, 日期, "
    "交易日期, 日付, 날짜, дата, as of date, time, day",
    "symbol": "symbol, ticker, ticker symbol, ts code, tic, stock code, code, 股票代码, 代码, "
    "stock, asset, instrument, security, name",
    "open": "open, open price, opening price, erster, eröffnung, eröffnungskurs, ouverture, "
    "apertura, abertura, otwarcie, 开盘, 开盘价, 始値, 시가",
    "high": "high, high price, hoch, plus haut, máximo, máxima, najwyzszy, 最高, 最高价, "
    "高値, 고가",
    "low": "low, low price, tief, plus bas, mínimo, mínima, najnizszy, 最低, 最低价, 安値, 저가",
    "close": "close, close/last, close price, closing price, schlusskurs, schluss, clôture, "
    "cierre, fechamento, zamkniecie, 收盘, 收盘价, 終値, 종가, px last, last price, last, price, "
    "quote, zuletzt, dernier, último, kurs",
    "adj_close": "adj close, adjusted close, close adj, adjusted, adj close price, "
    "adjusted close price, adjusted price",
    "volume": "volume, vol, stuecke, stücke, total traded quantity, shares traded, volumen, "
    "wolumen, 成交量, 出来高, 거래량",
    "adj_open": "adj open, adjusted open",
    "adj_high": "adj high, adjusted high",
    "adj_low": "adj low, adjusted low",
    "adj_volume": "adj volume, adjusted volume",
    "expected_return": "expected return",
    "score": "score",
    "start_date": "start date, start, date added, added, from",
    "end_date": "end date, end, date removed, removed, to",
    "shares": "shares, quantity, qty, units, position",
    "entry_date": "entry date, purchase date, date acquired, open date",
    "entry_price": "entry price, average price, avg price, average cost, avg cost, purchase price",
}


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A column name without case, spaces, punctuation, a leading "1. " or a unit in brackets."""
    text = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^\d\. |\s*[(\[](usd|eur|gbp|inr|jpy|cny|chf|cad|\W)[)\]]\s*$|[\W_]", "", text)


NAMES_OF_ROLE = {role: tuple(map(folded, names.split(", "))) for role, names in _NAMES.items()}
KNOWN_NAMES = frozenset(name for names in NAMES_OF_ROLE.values() for name in names)

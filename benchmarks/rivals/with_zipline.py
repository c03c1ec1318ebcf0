"""zipline-reloaded, which fills at the next close. Ingesting the prices is not timed."""

import datetime as dt
import os
import warnings

import pandas as pd

from benchmarks.rivals import work

os.environ["ZIPLINE_ROOT"] = str(work.folder() / "zipline")
warnings.simplefilter("ignore")

import exchange_calendars  # noqa: E402
import zipline  # noqa: E402
from zipline import api  # noqa: E402
from zipline.data import bundles  # noqa: E402
from zipline.finance import commission, slippage  # noqa: E402

bars, weights = work.read_bars(), work.read_weights()
days = next(iter(bars.values())).index.as_unit("ns")


class Weekdays(exchange_calendars.weekday_calendar.WeekdayCalendar):
    """The library's own closes at midnight, which zipline takes for the next session."""

    name = "weekdays"
    open_times, close_times = ((None, dt.time(9)),), ((None, dt.time(16)),)
    close_offset = 0


exchange_calendars.register_calendar_type(Weekdays.name, Weekdays)


@bundles.register("given", calendar_name="weekdays", start_session=days[0], end_session=days[-1])
def ingest(environ, assets, minutes, daily, adjustments, *_):
    daily.write(enumerate(own.set_axis(days) for own in bars.values()))
    equities = {"symbol": list(bars), "start_date": days[0], "end_date": days[-1], "exchange": "X"}
    assets.write(
        pd.DataFrame(equities), exchanges=pd.DataFrame({"exchange": ["X"], "country_code": "US"})
    )
    adjustments.write()


def initialize(context):
    api.set_commission(commission.PerDollar(work.COMMISSION))
    api.set_slippage(slippage.NoSlippage())
    context.assets = {symbol: api.sid(number) for number, symbol in enumerate(bars)}


def handle_data(context, data):
    if (day := pd.Timestamp(api.get_datetime().date())) in weights.index:
        for symbol, weight in weights.loc[day].items():
            if weight or context.assets[symbol] in context.portfolio.positions:
                api.order_target_percent(context.assets[symbol], weight)


bundles.ingest("given")
with work.simulating():
    result = zipline.run_algorithm(
        days[0],
        days[-1],
        initialize,
        work.CASH,
        handle_data,
        bundle="given",
        trading_calendar=zipline.get_calendar("weekdays"),
    )
fills = pd.DataFrame([fill for day in result["transactions"] for fill in day])
work.write(result["portfolio_value"].set_axis(days), fills)

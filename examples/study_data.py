"""Builds a study's data folder from public sources. The docs of each study say where they are.

python study_data.py gedmd constituents.csv FOLDER
python study_data.py mid-lstm AUTHORS_DATA_FOLDER FOLDER
"""

import sys
from pathlib import Path

import pandas as pd

import plugfolio
import plugfolio_datafeeds

ETF_OF_SECTOR = {
    "Communication Services": "XLC",
    "Consumer Discretionary": "XLY",
    "Consumer Staples": "XLP",
    "Energy": "XLE",
    "Financials": "XLF",
    "Health Care": "XLV",
    "Industrials": "XLI",
    "Information Technology": "XLK",
    "Materials": "XLB",
    "Real Estate": "XLRE",
    "Utilities": "XLU",
}


def gedmd(constituents: Path, folder: Path) -> None:
    sectors = pd.read_csv(constituents).rename(columns=str.lower)
    sectors["etf"] = sectors["sector"].map(ETF_OF_SECTOR)
    sectors.to_csv(folder / "sectors.csv", index=False)
    files = {"sp500_2021": list(sectors["symbol"]), "benchmarks": list(ETF_OF_SECTOR.values())}
    for name, symbols in files.items():
        try:
            plugfolio_datafeeds.fetch(symbols, folder / name, refresh=False, progress=True)
        except plugfolio.InputError as error:  # Yahoo drops the stocks that are delisted.
            print(error)
        bars = plugfolio.read_prices(folder / name).to_frame()
        bars = bars[bars["date"].between("2007-01-01", "2022-01-31")]
        bars.to_parquet(folder / f"{name}.parquet", index=False)


def mid_lstm(authors: Path, folder: Path) -> None:
    """Each of the authors' files has the index in its `_x` columns, and a stock in its `_y`."""

    def bars(file: Path, side: str, symbol: str) -> pd.DataFrame:
        names = {"Date": "date", f"Close_{side}": "close", f"Volume_{side}": "volume"}
        own = pd.read_csv(file, usecols=list(names), parse_dates=["Date"])
        return own.rename(columns=names).assign(symbol=symbol)

    files = sorted(authors.glob("d_spy_*.csv"))
    stocks = [bars(file, "y", file.stem.removeprefix("d_spy_")) for file in files]
    table = pd.concat([bars(files[0], "x", "^GSPC"), *stocks])
    table.to_parquet(folder / "sp500_2018.parquet", index=False)


if __name__ == "__main__":
    study, source, folder = sys.argv[1], *map(Path, sys.argv[2:])
    folder.mkdir(parents=True, exist_ok=True)
    {"gedmd": gedmd, "mid-lstm": mid_lstm}[study](source, folder)

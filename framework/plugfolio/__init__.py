"""plugfolio: from a short config to a realistic backtest, with models as plugins.

This module is the public API. Plugins import from here, and their tests from `plugfolio.testing`.
"""

from typing import TYPE_CHECKING, Any

from plugfolio.garbage import lasting_objects

with lasting_objects():
    from plugfolio.analysis.path_quality import PathAccuracy
    from plugfolio.api import audit, forecast, orders, run
    from plugfolio.arrays import Floats, Ints, Mask
    from plugfolio.catalogue import plugins
    from plugfolio.components.allocator import Allocator, Selection
    from plugfolio.components.base import Component
    from plugfolio.components.fallbacks import record_fallback
    from plugfolio.components.graph import Graph, GraphBuilder
    from plugfolio.components.regulariser import Regulariser, Spectrum
    from plugfolio.components.signal import Forecast, SignalModel
    from plugfolio.components.source import DataSource
    from plugfolio.components.strategy import Strategy
    from plugfolio.components.trained import Arrays, Fitted, TrainedModel
    from plugfolio.config.loading import load_config
    from plugfolio.config.model import Config
    from plugfolio.config.schema import config_schema
    from plugfolio.data.attributes import attribute, read_attributes
    from plugfolio.data.history import History
    from plugfolio.data.prices import Prices
    from plugfolio.data.reading import prices_from_frame, read_prices
    from plugfolio.data_api import data_check, data_convert
    from plugfolio.decision import Decision
    from plugfolio.errors import ComponentError, InputError, PlugfolioError, listing, suggestion
    from plugfolio.hookspecs import hookimpl
    from plugfolio.output.folders import replacing_file
    from plugfolio.output.trials import runs
    from plugfolio.progress import progress_bar
    from plugfolio.registry import API_VERSION
    from plugfolio.report.blocks import PALETTE, Chart, Grid, Section, Text
    from plugfolio.research_api import assess, compare, study, sweep
    from plugfolio.result import Result
    from plugfolio.scaffold.config import new_config
    from plugfolio.scaffold.plugin import new_plugin
    from plugfolio.settings import Date, OneOrMany
    from plugfolio.studies import Study, StudyOptions
    from plugfolio.sweeping.sweep import Sweep
    from plugfolio.tables.dates import DateOrder
    from plugfolio.tables.numbers import DecimalMark
    from plugfolio.tables.reading import read_table
    from plugfolio.tables.symbols import comparable, require_symbols
    from plugfolio.tables.table import Table, TableOptions

if TYPE_CHECKING:
    from plugfolio.engine.strategy import PortfolioStrategy

__all__ = [
    "API_VERSION",
    "PALETTE",
    "Allocator",
    "Arrays",
    "Chart",
    "Component",
    "ComponentError",
    "Config",
    "DataSource",
    "Date",
    "DateOrder",
    "DecimalMark",
    "Decision",
    "Fitted",
    "Floats",
    "Forecast",
    "Graph",
    "GraphBuilder",
    "Grid",
    "History",
    "InputError",
    "Ints",
    "Mask",
    "OneOrMany",
    "PathAccuracy",
    "PlugfolioError",
    "PortfolioStrategy",
    "Prices",
    "Regulariser",
    "Result",
    "Section",
    "Selection",
    "SignalModel",
    "Spectrum",
    "Strategy",
    "Study",
    "StudyOptions",
    "Sweep",
    "Table",
    "TableOptions",
    "Text",
    "TrainedModel",
    "assess",
    "attribute",
    "audit",
    "comparable",
    "compare",
    "config_schema",
    "data_check",
    "data_convert",
    "forecast",
    "hookimpl",
    "listing",
    "load_config",
    "new_config",
    "new_plugin",
    "orders",
    "plugins",
    "prices_from_frame",
    "progress_bar",
    "read_attributes",
    "read_prices",
    "read_table",
    "record_fallback",
    "replacing_file",
    "require_symbols",
    "run",
    "runs",
    "study",
    "suggestion",
    "sweep",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Backtrader is slow to import, and most commands and plugins never need it.
        if name == "PortfolioStrategy":
            from plugfolio.engine.strategy import PortfolioStrategy

            return PortfolioStrategy
        raise AttributeError(f"module 'plugfolio' has no attribute '{name}'")

"""Registers this package's components, as any plugin package does."""

from plugfolio import Allocator, GraphBuilder, Regulariser, Result, Section, SignalModel, hookimpl
from plugfolio_plugins.allocators.equal_weight import EqualWeight
from plugfolio_plugins.allocators.skfolio_adapter import Skfolio
from plugfolio_plugins.allocators.variance import MeanVariance, MinVariance
from plugfolio_plugins.graphs import Complete, Correlation, Groups, SelfOnly
from plugfolio_plugins.regularisers import NoRegulariser, Tikhonov, TruncatedSVD
from plugfolio_plugins.signals.dmd.classic import ClassicDMD
from plugfolio_plugins.signals.dmd.delayed import DMD, GEDMD
from plugfolio_plugins.signals.midterm.arma import MidARMA
from plugfolio_plugins.signals.midterm.baselines import Linear, NoChange, RandomForest, Ridge
from plugfolio_plugins.signals.midterm.lstm import LSTM, MidLSTM
from plugfolio_plugins.signals.midterm.splice import Splice
from plugfolio_plugins.signals.momentum import Momentum
from plugfolio_plugins.signals.precomputed import Precomputed


@hookimpl
def plugfolio_signal_models() -> list[type[SignalModel]]:
    return [
        GEDMD,
        DMD,
        ClassicDMD,
        Momentum,
        Precomputed,
        MidLSTM,
        MidARMA,
        LSTM,
        Linear,
        Ridge,
        RandomForest,
        NoChange,
        Splice,
    ]


@hookimpl
def plugfolio_graph_builders() -> list[type[GraphBuilder]]:
    return [Correlation, Groups, Complete, SelfOnly]


@hookimpl
def plugfolio_regularisers() -> list[type[Regulariser]]:
    return [Tikhonov, TruncatedSVD, NoRegulariser]


@hookimpl
def plugfolio_allocators() -> list[type[Allocator]]:
    return [EqualWeight, MinVariance, MeanVariance, Skfolio]


@hookimpl
def plugfolio_report_sections(result: Result) -> list[Section]:
    from plugfolio_plugins.allocators.frontier import frontier_sections
    from plugfolio_plugins.signals.dmd.report import dmd_sections
    from plugfolio_plugins.signals.midterm.report import midterm_sections

    return dmd_sections(result) + midterm_sections(result) + frontier_sections(result)

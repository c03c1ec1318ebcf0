"""Assembles a run's tear sheet."""

from plugfolio.errors import counted
from plugfolio.formatting import shown
from plugfolio.report.page import drawing, page, rendered
from plugfolio.result import Result


def tear_sheet(result: Result) -> str:
    """The page. A plugin's section that fails becomes a warning, and the run is kept."""
    with drawing():
        from plugfolio.report.sections import (
            assumptions,
            data,
            paths,
            performance,
            portfolio,
            rebalances,
            risk,
            signal,
        )

        own = [performance.overview(result), performance.returns(result)]
        own += [risk.drawdowns(result), risk.rolling_risk(result), risk.stress_periods(result)]
        own += [portfolio.holdings(result), portfolio.trading(result), signal.quality(result)]
        sections = [rendered(section) for section in (*own, paths.paths(result))]
        added, errors = result.experiment.registry.call(
            "plugfolio_report_sections",
            then=lambda reply: [rendered(section) for section in reply or ()],
            result=result,
        )
        sections += [section for reply in added for section in reply]
        last = [data.data_quality(result), rebalances.exits(result), rebalances.rebalances(result)]
        sections += [rendered(section) for section in (*last, assumptions.assumptions(result))]
    cautions = [*result.warnings, *(f"A section is missing: {error}" for error in errors)]
    return page(result.config.name, subtitle(result), _lead(result), cautions, sections)


def subtitle(result: Result) -> str:
    dates, config = result.equity.index, result.config
    signal = f"{config.signal.display_name} signal" if config.signal else "no signal"
    return " · ".join(
        [
            f"{dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}",
            counted(len(result.experiment.universe.symbols), "stock"),
            signal,
            config.allocator.display_name,
            f"{config.backtest.fill} fills",
        ]
    )


def _lead(result: Result) -> str:
    def total(name: str) -> str:
        return shown(result.performance_of(result.curves[name])["total_return"], "percent")

    named = result.config.backtest.benchmark
    benchmark = f" and {total(result.curves.columns[1])} for {named}" if named else ""
    return (
        f"After costs the strategy returned {total('Strategy')}, against {total('Equal weight')} "
        f"for every eligible stock held equally{benchmark}."
    )

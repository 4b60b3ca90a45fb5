"""A report as tables, for a person."""

import textwrap
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from exporter.cli.output import paragraph, printable, table
from exporter.features.health.records import WeeklyReport
from exporter.features.overview.search import PatternQuery, blocked_ms, waited_ms
from exporter.features.overview.sort import Sort
from exporter.features.overview.view import View, WarehouseView
from exporter.features.sizing.records import Action
from exporter.model.insight import Severity
from exporter.model.team_settings import UNASSIGNED
from exporter.model.units import counted, format_dollars, format_duration
from exporter.model.wording import HOW_TO_GET_SIZES, UNKNOWN, describe_pattern
from exporter.runtime.feature import Feature
from exporter.runtime.snapshot import Snapshot

SQL_WIDTH = 110
TABLE_INSIGHTS_SHOWN = 10


def print_report(
    out: Console, features: Sequence[Feature], snapshot: Snapshot, top: int, sort: Sort
) -> None:
    view, report = View(snapshot), snapshot.require(WeeklyReport)
    window = report.window
    start, end = (f"{window.local(ms):%Y-%m-%d %H:%M}" for ms in window.covered)
    out.print(
        f"{counted(report.statements, 'statement')} on "
        f"{counted(len(report.warehouses), 'warehouse')}, from {start} to {end} {window.zone}",
        style="bold",
    )
    if view.gap:
        out.print(view.gap)
    for summarise in filter(None, (feature.load("summary") for feature in features)):
        summarise(out, snapshot)
    warehouses = sorted(view.warehouses.values(), key=lambda warehouse: warehouse.urgency)
    if warehouses:
        _print_warehouses(out, view, warehouses)
    if view.billing_note:
        out.print(view.billing_note, style="dim")
    for warehouse in warehouses:
        _print_advice(out, warehouse)
    if report.patterns:
        _print_patterns(out, view, report, top, sort)
    _print_tables(out, view)
    if report.without_text:
        out.print(
            f"\nStatements with no text ({report.without_text:,}) are grouped by what sent them. "
            "Members of the account group databricks_pii_access can read it.",
            style="dim",
        )


def _print_warehouses(out: Console, view: View, warehouses: Sequence[WarehouseView]) -> None:
    rows = table("Warehouse", "Size", ">Queries", ">p95", ">Bad days", ">Cost", "Advice")
    for warehouse in warehouses:
        totals, days = warehouse.week.figures.week.totals, warehouse.sizing.pressure_days.values()
        advice = warehouse.sizing.recommendation.headline
        if planned := view.planned_instead(warehouse):
            advice += f"; or, in the plan, {planned.action.replace('_', ' ')}"
        rows.add_row(
            printable(warehouse.name),
            warehouse.config.size or UNKNOWN,
            UNKNOWN if warehouse.statements is None else f"{warehouse.statements:,}",
            _duration(totals.p95_ms),
            "/".join(UNKNOWN if count is None else str(count) for count in days),
            " ".join(filter(None, (_dollars(warehouse.cost[0]), warehouse.cost[1]))),
            printable(advice) if warehouse.advice_holds else "on hold",
        )
    out.print()
    out.print(rows)
    out.print("Bad days counts the days with too much spill / queueing / cold starts.", style="dim")
    if not any(warehouse.config.size for warehouse in warehouses):
        out.print(HOW_TO_GET_SIZES, style="dim")


def _print_advice(out: Console, warehouse: WarehouseView) -> None:
    advice = warehouse.sizing.recommendation
    # Beside bad days, "no change" needs its reason.
    if advice.action is Action.NO_CHANGE and advice.action is warehouse.sizing.rules_advice.action:
        return
    headline = f"{printable(warehouse.name)}: {advice.headline}"
    if advice.action is not Action.UNKNOWN:
        headline += f" ({advice.confidence} confidence)"
    out.print(f"\n{headline}", style="bold")
    if advice.command and not warehouse.advice_holds:
        status = warehouse.status.name.lower().replace("_", " ")
        paragraph(out, f"On hold until it is known to be calm. Its status now: {status}.")
    paragraph(out, f"{advice.rationale} {advice.cost_sentence}")
    if cause := warehouse.week.figures.queue_causes.main_cause:
        team = f" (team {cause.team})" if cause.team not in (None, UNASSIGNED) else ""
        paragraph(out, f"{cause.share:.0%} of its queueing is down to {cause.description}{team}.")
    if advice.command:
        _print_command(out, advice.command)


def _print_patterns(out: Console, view: View, report: WeeklyReport, top: int, sort: Sort) -> None:
    patterns = PatternQuery(sort=sort).run(report, view.names)[: top or None]
    total = counted(report.pattern_count, "pattern")
    out.print(f"\nTop {len(patterns):,} of {total}, by {sort}", style="bold")
    is_blocking, blocked = sort is Sort.BLOCKING, blocked_ms(report)
    rows = table(
        ">Score", ">Runs", ">p95", ">Held up" if is_blocking else ">Waited", ">Cost", "Pattern"
    )
    for pattern in patterns:
        figures = pattern.figures
        owner = view.names.describe(figures.key.workspace_id, view.sender(figures))
        team = None if figures.team in (None, UNASSIGNED) else f"team {figures.team}"
        facts = filter(None, (figures.fingerprint, view.warehouses[figures.key].name, owner, team))
        kinds = Text(" ").join(
            Text(insight.kind, "red" if insight.severity is Severity.CRITICAL else "yellow")
            for insight in view.insights.on_pattern(pattern)
        )
        lines = [
            Text(printable(describe_pattern(figures, SQL_WIDTH))),
            Text(printable(" · ".join(facts)), "dim"),
            kinds,
        ]
        rows.add_row(
            str(pattern.impact_score),
            f"{figures.count:,}",
            _duration(figures.p95_ms),
            _duration(blocked.get(figures.identity) if is_blocking else waited_ms(figures)),
            _dollars(figures.cost),
            Text("\n").join(filter(None, lines)),
        )
    out.print(rows)


def _print_tables(out: Console, view: View) -> None:
    rebuilds = [insight for insight in view.insights.listed if insight.kind == "full_refresh"]
    for insight in (
        *rebuilds[:TABLE_INSIGHTS_SHOWN],
        *view.insights.general[:TABLE_INSIGHTS_SHOWN],
    ):
        out.print(printable(f"\n{insight.table or 'All'}: {insight.kind}"), style="bold")
        paragraph(out, f"{insight.evidence} {insight.fix}")
        if insight.command:
            _print_command(out, insight.command)


def _print_command(out: Console, command: str) -> None:
    out.print(textwrap.indent(printable(command), "  "), style="cyan", soft_wrap=True)


def _duration(milliseconds: float | None) -> str:
    return UNKNOWN if milliseconds is None else format_duration(milliseconds)


def _dollars(amount: float | None) -> str:
    return UNKNOWN if amount is None else format_dollars(amount)

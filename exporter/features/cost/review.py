"""Turns the ledger's sums into a report whose rows add up, and that says what it lacks."""

import math
from collections.abc import Sequence

from exporter.features.cost.coverage import PeriodCoverage, coverage_of
from exporter.features.cost.dimensions import By
from exporter.features.cost.period import Period
from exporter.features.cost.query import Question, Selection, Sums, Totals
from exporter.features.cost.records import (
    Comparison,
    CostReport,
    CostRow,
    EstimateCheck,
    Mover,
    exact,
)
from exporter.model.pricing import Pricing
from exporter.model.units import cents, counted, format_dollars, to_datetime
from exporter.model.window import Span
from exporter.model.wording import HOW_TO_GET_SIZES
from exporter.model.workload import describe_workload
from exporter.store.database import Connection

NAMED_GAPS = 3


def review(
    connection: Connection, question: Question, period: Period, pricing: Pricing
) -> CostReport:
    coverage, by = coverage_of(connection, period), question.by
    before = _comparable(connection, coverage)
    selection = Selection(connection, pricing, question.filters, period, before)
    totals = selection.totals()
    sums, movers = selection.group(by, question.top)
    labels = _labels(selection, by, [each.name for each in sums + movers])
    is_free = coverage.share > 0 and not (totals.dbus or totals.unknown_warehouses)
    total = _dollars(totals.cost) if totals.cost is not None or is_free else None
    rows = _rows(sums, total or 0, labels, is_compared=bool(before) and by is not By.DAY)
    previous = None
    if before and total is not None and (rows or totals.previous_cost):
        moved = [] if by is By.DAY else [_mover(each, rows, labels) for each in movers]
        earlier = _dollars(totals.previous_cost)
        part = "" if coverage.is_over else "the same part of "
        previous = Comparison(
            f"{part}{period.before}", *before, earlier, round(total - earlier, 2), moved
        )
    idle_costs = [row.idle_cost for row in rows if row.idle_cost is not None]
    return CostReport(
        str(period),
        *period.span,
        by=by,
        filters={name.value: value for name, value in question.filters.items()},
        filter_labels={
            of.value: name if of is By.PATTERN else _labels(selection, of, [name]).get(name, name)
            for of, name in selection.names.items()
        },
        total=total,
        estimated=totals.estimated_dbus > 0,
        estimated_cost=round(sum(row.estimated_cost or 0 for row in rows), 2),
        idle_cost=round(sum(idle_costs), 2) if idle_costs else None,
        machine_cost=round(sum(row.machine_cost or 0 for row in rows), 2),
        dbus=totals.dbus,
        unpriced_dbus=totals.unpriced_dbus,
        coverage=coverage.share,
        previous=previous,
        estimate_check=_estimate_check(totals),
        notes=_notes(question, coverage, totals, bool(rows)),
        rows=rows,
    )


def apportion(amounts: Sequence[float], total: float) -> list[float]:
    """Rounds to cents so that they add up to `total`. The largest remainders are rounded up."""
    if not amounts:
        return []
    whole = [math.floor(100 * amount) for amount in amounts]
    each, more = divmod(round(100 * total) - sum(whole), len(amounts))
    order = sorted(range(len(amounts)), key=lambda n: whole[n] - 100 * amounts[n])
    raised = set(order[:more])
    return [(amount + each + (n in raised)) / 100 for n, amount in enumerate(whole)]


def _labels(selection: Selection, by: By, names: Sequence[str]) -> dict[str, str]:
    labels = selection.labels(by, names)
    if by in (By.WORKLOAD, By.OWNER):
        return {name: describe_workload(name, labels.get(name)) for name in names if ":" in name}
    return labels


def _dollars(amount: float | None) -> float:
    return cents(exact(amount or 0))


def _comparable(connection: Connection, coverage: PeriodCoverage) -> Span | None:
    """The time before the period, unless a gap in either would pass for a change."""
    period, before = coverage.period, coverage.period.before
    start_ms, end_ms = before.span
    if not coverage.is_over:
        end_ms = min(end_ms, start_ms + coverage.until_ms - period.span.start_ms)
    has_gaps = coverage.gaps() or coverage_of(connection, before).gaps(end_ms)
    return None if has_gaps or start_ms == end_ms else Span(start_ms, end_ms)


def _rows(
    sums: Sequence[Sums], total: float, labels: dict[str, str], is_compared: bool
) -> list[CostRow]:
    priced = [each for each in sums if each.cost is not None]
    costs = apportion([each.cost or 0 for each in priced], total)

    def rounded(amounts: list[float]) -> list[float]:
        return apportion(amounts, _dollars(sum(amounts)))

    def parts(amounts: list[float]) -> list[float]:
        """A part is never above its cost, and one that is all of it stays so."""
        return [
            cost if math.isclose(amount, each.cost or 0, rel_tol=1e-6) else min(part, max(cost, 0))
            for each, cost, amount, part in zip(
                priced, costs, amounts, rounded(amounts), strict=True
            )
        ]

    idle = parts([each.idle_cost or 0 for each in priced])
    estimated = parts([each.estimated_cost or 0 for each in priced])
    money = {each.name: rest for each, *rest in zip(priced, costs, idle, estimated, strict=True)}
    machine_costs = rounded([each.machine_cost or 0 for each in sums])
    rows = []
    for each, machine_cost in zip(sums, machine_costs, strict=True):
        cost, idle_cost, estimated_cost = money.get(each.name) or (None, None, None)
        previous = round(each.previous_cost or 0, 2) if is_compared else None
        rows.append(
            CostRow(
                each.name,
                labels.get(each.name),
                cost,
                None if each.idle_cost is None else idle_cost,
                each.dbus,
                estimated_cost,
                None if each.machine_cost is None else machine_cost,
                previous,
                None if cost is None or previous is None else round(cost - previous, 2),
            )
        )
    return rows


def _mover(sums: Sums, rows: Sequence[CostRow], labels: dict[str, str]) -> Mover:
    shown = (row.cost for row in rows if row.name == sums.name)
    cost, previous = next(shown, None) or _dollars(sums.cost), round(sums.previous_cost or 0, 2)
    return Mover(sums.name, labels.get(sums.name), cost, previous, round(cost - previous, 2))


def _estimate_check(totals: Totals) -> EstimateCheck | None:
    bill, estimate = totals.checked_bill, totals.checked_estimate
    if bill <= 0:
        return None
    return EstimateCheck(_dollars(bill), _dollars(estimate), estimate / bill - 1)


def _notes(
    question: Question, coverage: PeriodCoverage, totals: Totals, has_rows: bool
) -> list[str]:
    period, notes = coverage.period, []
    if not coverage.share:
        notes.append("No statements of this period were read.")
    elif gaps := coverage.gaps():
        named = ", ".join(map(str, gaps[:NAMED_GAPS])) + (" and more" * (len(gaps) > NAMED_GAPS))
        notes.append(
            f"The period is only partly covered: statements are missing for {named}. "
            "That time counts only where it was billed or observed."
        )
    if coverage.share and not coverage.is_over:
        until = to_datetime(coverage.until_ms).astimezone(period.zone)
        notes.append(f"The figures run only until {until:%Y-%m-%d %H:%M %Z}.")
    if question.period.is_widened_to(period):
        notes.append(
            f"Cost is kept by day, so the period was widened to whole days in {period.zone}."
        )
    if unread := _dollars(totals.unread_cost):
        notes.append(
            f"{format_dollars(unread)} is for time whose statements were not read. It falls to "
            "each warehouse's own team, and none of it is counted as idle."
        )
    if totals.unlisted_dbus:
        notes.append(
            f"{totals.unlisted_dbus:,.1f} billed DBUs have no list price, so their cost is "
            "estimated from their warehouse's type."
        )
    if totals.unpriced_dbus:
        notes.append(f"{totals.unpriced_dbus:,.1f} DBUs have no price, and are not in the cost.")
    if count := totals.unknown_warehouses:
        notes.append(
            f"The cost leaves out {counted(count, 'warehouse')} with no bill and no known size. "
            f"{HOW_TO_GET_SIZES}"
        )
    if coverage.is_coarse:
        notes.append(
            "Some days are shared out from hourly rollups, which is coarser and has no users."
        )
    if question.filters and coverage.share and not has_rows:
        notes.append("Nothing in this period matches the filters. Each takes a row's whole name.")
    return notes

"""The real daemon on a million statements and 200 warehouses: scrapes, memory, an idle poll.

It backfills the week, and then starts again with a year of cost rollups and incidents.
"""

import statistics
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from benchmarks.cost import moved
from benchmarks.histories import Stormy
from benchmarks.measure import resident_mib
from benchmarks.running import Daemon, have_run, started, values
from benchmarks.workspace import serving
from exporter.features.cost import ledger
from exporter.features.cost.basis import whole_week
from exporter.features.cost.period import DAY, Period
from exporter.features.cost.rollup import Charges
from exporter.features.incidents.archive import Archive
from exporter.features.incidents.records import Incident, incident_id
from exporter.model.feed import EVERY_WORKSPACE
from exporter.model.pricing import Pricing
from exporter.model.team_settings import TeamSettings
from exporter.model.units import DAY_MS, MIB, WEEK_MS
from exporter.model.window import Span, Window
from exporter.store.store import Store

WAREHOUSES = 200
ALWAYS = Span(0, 2**62)
POLL_SECONDS = 5
POLLS_COUNTED = 8
WEEKS_AGO = range(52, 0, -1)
UNPACED = {"DBSQL_EXPORTER_REST_BACKFILL_RATE": "1000000"}

_has_searched = have_run("savings", "changes", "cost", "post_mortems", "incident_replays")


def _has_the_week(text: bytes) -> bool:
    return values(text, "warehouse_window_coverage_ratio") == [1] * WAREHOUSES


def _print_scrapes(name: str, timings: list[float]) -> None:
    cuts = statistics.quantiles(timings, n=100, method="inclusive")
    print(
        f"/metrics {name}: p50 {1000 * cuts[49]:.0f} ms, p99 {1000 * cuts[98]:.0f} ms "
        f"in {len(timings)} scrapes"
    )


def _print_memory(name: str, daemon: Daemon) -> None:
    print(
        f"{name}: {resident_mib(daemon.pid):.0f} MiB, "
        f"{resident_mib(daemon.pid, 'VmHWM'):.0f} MiB at the peak, "
        f"and {daemon.worker_peak_mib:.0f} MiB in the replay's process"
    )


def _until_quiet(daemon: Daemon) -> list[float]:
    """Scrapes until each heavy job has run, and none is running."""
    timings = daemon.scrape_until(_has_searched)
    while True:
        used, until = daemon.cpu_seconds(), time.monotonic() + 2 * POLL_SECONDS
        timings += daemon.scrape_until(lambda _, until=until: time.monotonic() > until)
        if daemon.cpu_seconds() - used < POLL_SECONDS / 2 and not daemon.has_workers():
            return timings


def _add_a_year_of_cost(folder: Path) -> None:
    today, zone = datetime.now(UTC).date(), ZoneInfo("UTC")
    week = Period(today - 7 * DAY, today, zone)
    basis = whole_week(Window(week.span.end_ms, zone), Pricing())
    with closing(Store(folder / "history.duckdb")) as store, store.reading() as connection:
        rollup = Charges(connection, basis, week, TeamSettings()).rollup(week.days)
    with closing(ledger.open_ledger(folder / "cost.duckdb")) as database:
        for weeks in WEEKS_AGO:
            read = {(day - timedelta(weeks=weeks), EVERY_WORKSPACE): DAY_MS for day in week.days}
            with database.writing() as connection:
                ledger.replace_days(connection, moved(rollup, weeks), read)


def _add_a_year_of_incidents(folder: Path) -> int:
    def earlier(incident: Incident, by_ms: int) -> Incident:
        return replace(
            incident,
            id=incident_id(incident.key.warehouse_id, incident.paged_at_ms - by_ms),
            queueing=Span(*(at_ms - by_ms for at_ms in incident.queueing)),
            paged_at_ms=incident.paged_at_ms - by_ms,
            resolved_ms=incident.resolved_ms - by_ms,
        )

    archive = Archive(folder / "incidents.sqlite")
    week = archive.between(ALWAYS)
    archive.save([earlier(each, weeks * WEEK_MS) for weeks in WEEKS_AGO for each in week])
    return len(archive.between(ALWAYS))


def _first_start(daemon: Daemon) -> None:
    began = time.perf_counter()
    _print_scrapes("during backfill", daemon.scrape_until(_has_the_week))
    print(f"backfill: {time.perf_counter() - began:.0f} s")
    _print_scrapes("during analyses and the search", _until_quiet(daemon))
    text = daemon.ask("/metrics")[1]
    statements = sum(values(text, "warehouse_window_queries"))
    _print_memory(f"{statements:,.0f} statements, {len(values(text, '')):,} series", daemon)


def _second_start(daemon: Daemon) -> None:
    began = time.perf_counter()
    daemon.scrape_until(_has_the_week)
    print(f"restart, to serving the week: {time.perf_counter() - began:.1f} s")
    _print_scrapes("during analyses and the search", _until_quiet(daemon))
    year = f"start={datetime.now(UTC).date() - 365 * DAY}"
    for path in (
        *("/", "/warehouses/wh0", "/api/report", "/incidents?days=365", f"/api/incidents?{year}"),
        *(f"/cost?{year}", f"/api/cost?{year}&by=pattern"),
    ):
        print(f"  {path:44}{1000 * min(daemon.ask(path)[0] for _ in range(3)):6.0f} ms")
    used = daemon.cpu_seconds()
    time.sleep(POLLS_COUNTED * POLL_SECONDS)
    poll_ms = 1000 * (daemon.cpu_seconds() - used) / POLLS_COUNTED
    print(f"an idle poll, with its sweep for late statements: {poll_ms:.0f} ms of CPU")
    _print_memory("steady, with the year", daemon)


def main(statements: int = 1_000_000) -> None:
    now = datetime.now(UTC).isoformat()
    history = Stormy(statements, warehouses=WAREHOUSES, end=now, stormy_warehouses=10)
    polling = ("--poll-interval", f"{POLL_SECONDS}s")
    with serving(history) as environment, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with started(folder, environment | UNPACED, *polling) as daemon:
            _first_start(daemon)
        _add_a_year_of_cost(folder)
        incidents = _add_a_year_of_incidents(folder)
        size = sum(path.stat().st_size for path in folder.iterdir()) / MIB
        print(f"with a year of cost and {incidents:,} incidents: {size:.0f} MiB on disk")
        with started(folder, environment | UNPACED, *polling) as daemon:
            _second_start(daemon)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Backfills a week through the REST API into a store on disk, and compares that with the floor:
fetching the same pages and parsing their JSON.

Pacing is lifted, since the default of five requests a second allows 5,000 statements a second.
"""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.histories import History
from benchmarks.workspace import serving
from exporter.app import FEATURES
from exporter.features.health.week_query import measure_week
from exporter.model.units import WEEK_MS, now_ms, to_datetime
from exporter.model.window import Span, Window
from exporter.runtime import connections
from exporter.runtime.settings_loader import load_settings
from exporter.sources.rest.history import HistoryFollower
from exporter.sources.workspace import HistoryFilter
from exporter.store.store import Store

NOW_MS = now_ms()
END = to_datetime(NOW_MS).isoformat()


def _timed(name: str, statements: int, work: Callable[[], object]) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name:16}{statements / wall:9,.0f} a second {statements / cpu:9,.0f} a CPU second")
    return wall


def _measure(statements: int, folder: Path) -> None:
    settings = load_settings(FEATURES, None, {"rest.backfill_rate": 10**6})
    [workspace] = connections.rest_workspaces(settings, max_retry_wait_ms=0)
    workspace_id, follower = workspace.workspace_id(), HistoryFollower(workspace, settings.rest)
    week = HistoryFilter(Span(NOW_MS - WEEK_MS, NOW_MS))

    with closing(Store(folder / "history.duckdb", settings.store_memory_mib)) as store:

        def ingest() -> None:
            for read in (follower.poll, follower.backfill):
                for batch in read(store.bookmarks(workspace_id)):
                    store.ingest(batch, NOW_MS)

        floor = _timed(
            "fetch and parse", statements, lambda: sum(map(len, workspace.history(week)))
        )
        whole = _timed("ingest", statements, ingest)
        figures = measure_week(store, Window(NOW_MS, settings.time_zone), regional=False)
    stored = sum(warehouse.week.totals.queries for warehouse in figures.warehouses)
    print(f"{whole / floor:.1f}× the floor; {stored:,} of {statements:,} statements stored")


def main(statements: int = 500_000) -> None:
    with (
        serving(History(statements, end=END)) as environment,
        tempfile.TemporaryDirectory() as folder,
    ):
        os.environ.update(environment)
        _measure(statements, Path(folder))


if __name__ == "__main__":
    main()

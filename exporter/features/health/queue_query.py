"""Finds what each warehouse's queueing over a window is down to."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from exporter.features.health.figures import (
    OwnerShare,
    PatternShare,
    QueueCauses,
    TeamShare,
    UserShare,
    WorkloadShare,
)
from exporter.features.queue.sweep import charges
from exporter.model.measures import ADMITTED_MS, QUEUED_MS
from exporter.model.units import WEEK_MS
from exporter.model.warehouse import WarehouseKey
from exporter.model.window import Span, Window
from exporter.model.workload import MAIN_SHARE, Charge, main_cause
from exporter.store.aggregation import OWNER, AggregationSource
from exporter.store.database import Connection
from exporter.store.teams import TEAM_COLUMNS, Teams

TOP_COUNT = 10
STATEMENTS_PER_SWEEP = 400_000

_KEYS = "workspace_id, warehouse_id"
_COLUMNS = f"{TEAM_COLUMNS}, fingerprint, start_ms, end_ms, cold_start_ms, queue_ms"
# Only what holds about half can be the main cause. Without the other names, few rows are left.
_NAMES = ("source", "workload", "user_name")
_LARGE = " ".join(
    f"""LEFT JOIN (SELECT {_KEYS}, {name}, {name} AS large_{name} FROM queue_shares
        GROUP BY ALL HAVING sum(share) > {0.99 * MAIN_SHARE}) USING ({_KEYS}, {name})"""
    for name in _NAMES
)
_SENDERS = f"""
    SELECT {_KEYS}, {", ".join(f"large_{name}" for name in _NAMES)}, application, team, sum(share)
    FROM queue_shares {_LARGE} GROUP BY ALL"""


def charge_queueing(
    connection: Connection,
    window: Window,
    source: AggregationSource,
    teams: Teams,
    unfinished: Sequence[pa.Table] = (),
) -> dict[WarehouseKey, QueueCauses]:
    """Statements that are `unfinished` count too, or a queue would be blamed on its victims.

    Time that passed with nothing in sight running is charged to nobody.
    """
    start, end = window.start_ms, window.end_ms
    _create_runs(connection, unfinished)
    connection.execute(f"""
        CREATE TEMP TABLE lanes AS
        SELECT {_KEYS}, row_number() OVER () AS lane, count(*) AS statements,
            sum(greatest(0, least({ADMITTED_MS}, {end}) - greatest({QUEUED_MS}, {start})))
                AS queued_ms
        FROM queue_runs WHERE end_ms > {start} AND start_ms < {end} AND {source.in_detail}
        GROUP BY {_KEYS} HAVING queued_ms > 0;

        CREATE TEMP TABLE charged (run BIGINT, charge DOUBLE);
    """)
    lanes = connection.execute(f"SELECT {_KEYS}, statements, queued_ms FROM lanes").fetchall()
    if not lanes:
        return {}
    sweeps = sum(statements for *_, statements, _ in lanes) // STATEMENTS_PER_SWEEP + 1
    for span in itertools.pairwise(np.linspace(start, end, sweeps + 1, dtype=np.int64).tolist()):
        _sweep(connection, Span(*span))
    connection.execute(f"""
        CREATE TEMP TABLE queue_shares AS
        SELECT *, {teams.sql} AS team, {OWNER} AS owner FROM (
            SELECT {TEAM_COLUMNS}, fingerprint, sum(charge / queued_ms) AS share
            FROM charged JOIN queue_runs USING (run) JOIN lanes USING ({_KEYS}) GROUP BY ALL)
    """)
    patterns = _largest_patterns(connection)
    others = [
        _largest(connection, party, make)
        for party, make in (
            ("owner", OwnerShare),
            ("user_name", UserShare),
            ("workload", WorkloadShare),
            ("team", TeamShare),
        )
    ]
    senders = _by_warehouse(connection, _SENDERS, Charge)
    queued_ms = {WarehouseKey(*key): int(total_ms) for *key, _, total_ms in lanes}
    return {
        key: QueueCauses(
            patterns[key],
            *(ranking[key] for ranking in others),
            main_cause=main_cause(senders[key], total=1),
            queued_ms=total_ms,
        )
        for key, total_ms in queued_ms.items()
    }


def _create_runs(connection: Connection, unfinished: Sequence[pa.Table]) -> None:
    """The view `queue_runs`: the stored statements, and the unfinished ones that are not."""
    connection.execute(f"CREATE TEMP TABLE unstored AS SELECT {_COLUMNS} FROM statements LIMIT 0")
    for rows in filter(len, unfinished):
        connection.register("polled", rows)
        connection.execute(f"""
            INSERT INTO unstored SELECT {_COLUMNS} FROM polled ANTI JOIN (
                SELECT statement_id FROM statements
                WHERE end_ms >= (SELECT min(start_ms) FROM polled)) USING (statement_id)
        """)
    connection.execute(f"""
        CREATE TEMP VIEW queue_runs AS SELECT rowid AS run, {_COLUMNS} FROM statements
        UNION ALL SELECT -1 - rowid, {_COLUMNS} FROM unstored
    """)


def _sweep(connection: Connection, span: Span) -> None:
    """Each warehouse gets a stretch of the time axis to itself, so one sweep serves them all."""
    placed = ", ".join(
        f"greatest({span.start_ms}, least({instant}, {span.end_ms})) + lane * {2 * WEEK_MS}"
        for instant in (QUEUED_MS, ADMITTED_MS, "end_ms")
    )
    rows = connection.sql(f"""
        SELECT run, {placed} FROM queue_runs JOIN lanes USING ({_KEYS})
        WHERE end_ms > {span.start_ms} AND start_ms < {span.end_ms}
    """).to_arrow_table()
    run, *instants = (column.to_numpy() for column in rows.columns)
    charge = charges(*instants)
    owed = pa.table({"run": run[charge > 0], "charge": charge[charge > 0]})
    connection.from_arrow(owed).insert_into("charged")


def _largest_patterns(connection: Connection) -> dict[WarehouseKey, list[Any]]:
    """Each comes with the owner that is charged the most for it."""
    by_owner = f"""(
        SELECT {_KEYS}, fingerprint, owner, sum(share) AS share FROM queue_shares GROUP BY ALL)"""
    main_owner = "first(owner ORDER BY round(share, 9) DESC, owner)"
    return _largest(connection, "printf('%016x', fingerprint)", PatternShare, by_owner, main_owner)


def _largest(
    connection: Connection,
    party: str,
    make: Callable[..., Any],
    rows: str = "queue_shares",
    *more: str,
) -> dict[WarehouseKey, list[Any]]:
    query = f"""
        SELECT {_KEYS}, {party} AS party, {", ".join(("round(sum(share), 6) AS total", *more))}
        FROM {rows} WHERE party IS NOT NULL GROUP BY {_KEYS}, party HAVING total > 0
        QUALIFY row_number() OVER (PARTITION BY {_KEYS} ORDER BY total DESC, party) <= {TOP_COUNT}
        ORDER BY total DESC, party"""
    return _by_warehouse(connection, query, make)


def _by_warehouse(
    connection: Connection, query: str, make: Callable[..., Any]
) -> dict[WarehouseKey, list[Any]]:
    found = defaultdict(list)
    for workspace_id, warehouse_id, *values in connection.execute(query).fetchall():
        found[WarehouseKey(workspace_id, warehouse_id)].append(make(*values))
    return found

"""Writes statements so that each is stored, and counted, once."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from exporter.model.feed import Batch, Cursor
from exporter.model.units import HOUR_MS, MIB
from exporter.sql import lexed_column
from exporter.store import counters
from exporter.store.database import Connection
from exporter.store.labels import Grouped, Labelled, Labeller
from exporter.store.workloads import WITH_WORKLOAD

ROW_GROUP = 122_880
"""DuckDB stores and compresses this many rows together."""

_BATCHES_AHEAD = 4
_BULK_TEXT_BYTES = 8 * MIB
"""Less text than this is labelled before the compiled lexer would have loaded."""
_PROVISIONAL = "(SELECT rowid AS stored_row, * FROM statements WHERE version_ms = 0)"
"""Statements that had ended, but whose figures were not final."""


def merge(connection: Connection, labeller: Labeller, batch: Batch, oldest_ms: int) -> None:
    """Adds a batch that may overlap what is stored, with its cursor and its counts."""
    save_cursor(connection, batch.cursor)
    _follow_unfinished(connection, batch)
    if not batch.statements.num_rows:
        return
    wanted = _new_or_newer(connection, batch.statements, oldest_ms)
    if not wanted.num_rows:
        return
    labelled = labeller.label(batch.statements.take(wanted["position"]))
    arrived = labelled.statements.append_column("stored_row", wanted["stored_row"])
    connection.register("arrived", arrived)
    if not batch.cursor.warehouse_id:
        counters.count(connection, "FROM arrived WHERE stored_row IS NULL")
    if superseded := wanted["stored_row"].drop_null().to_pylist():
        counters.top_up(connection, "arrived", _PROVISIONAL, on="stored_row")
        connection.execute("DELETE FROM statements WHERE rowid IN (SELECT unnest(?))", [superseded])
    append(connection, labelled)


def label_in_bulk(
    labeller: Labeller, batches: Iterable[pa.Table], expected_bytes: int = 0
) -> Iterator[Labelled]:
    """Yields exactly a row group at a time, since DuckDB compresses a part-filled one again."""
    held: list[Labelled] = []
    for labelled in _labelled_ahead(labeller, batches, expected_bytes):
        held.append(labelled)
        while sum(each.statements.num_rows for each in held) > ROW_GROUP:
            yield _take_row_group(held)
    if held:
        yield _take_row_group(held)


def by_warehouse(labelled: Labelled) -> Labelled:
    """Reading one warehouse then skips the others' rows. It also leaves one chunk to insert."""
    codes = labelled.statements["warehouse_id"].combine_chunks().dictionary_encode().indices
    order = codes.to_numpy().astype(np.uint16).argsort(kind="stable")  # A radix sort.
    return labelled._replace(statements=labelled.statements.take(order))


def _take_row_group(held: list[Labelled]) -> Labelled:
    statements, patterns = map(pa.concat_tables, zip(*held, strict=True))
    held[:] = [Labelled(statements[ROW_GROUP:], patterns[:0])]
    return Labelled(statements[:ROW_GROUP], patterns)


def drop_repeats(connection: Connection) -> None:
    connection.execute("""
        DELETE FROM statements WHERE rowid IN (
            SELECT rowid FROM statements
            WHERE hash(statement_id) IN (
                SELECT hash(statement_id) FROM statements GROUP BY ALL HAVING count(*) > 1)
            QUALIFY row_number() OVER (
                PARTITION BY workspace_id, statement_id ORDER BY version_ms DESC, rowid) > 1)
    """)


def save_cursor(connection: Connection, cursor: Cursor) -> None:
    connection.execute(
        "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?, ?)",
        [
            cursor.feed.value,
            cursor.workspace_id,
            cursor.warehouse_id,
            cursor.opened_ms,
            *cursor.read,
        ],
    )


def _labelled_ahead(
    labeller: Labeller, batches: Iterable[pa.Table], expected_bytes: int
) -> Iterator[Labelled]:
    """The compiled lexer reads on while Python works through a batch that has many new shapes."""
    with ThreadPoolExecutor(1) as lexing, ThreadPoolExecutor(1) as labelling:
        ahead: deque[Future[Labelled]] = deque()
        text_bytes = 0
        if expected_bytes >= _BULK_TEXT_BYTES:
            text_bytes = expected_bytes
            lexing.submit(lexed_column.load)  # While the first batch is read.

        def label(grouped: Future[Grouped]) -> Labelled:
            return labeller.label_groups(grouped.result())

        for batch in batches:
            text_bytes += batch["text"].nbytes
            if text_bytes < _BULK_TEXT_BYTES:
                ahead.append(labelling.submit(labeller.label, batch))
            else:
                ahead.append(labelling.submit(label, lexing.submit(labeller.group_in_bulk, batch)))
            while ahead and (ahead[0].done() or len(ahead) > _BATCHES_AHEAD):
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def append(connection: Connection, labelled: Labelled) -> None:
    connection.register("labelled", labelled.statements)
    connection.execute(f"INSERT INTO statements BY NAME SELECT {WITH_WORKLOAD} FROM labelled")
    save_patterns(connection, labelled.patterns)


def save_patterns(connection: Connection, patterns: pa.Table) -> None:
    if patterns.num_rows:
        connection.register("found", patterns)
        connection.execute("""
            INSERT INTO patterns
            SELECT DISTINCT ON (fingerprint) * FROM found ORDER BY strlen(sample) DESC
            ON CONFLICT DO UPDATE SET sample = excluded.sample
                WHERE strlen(excluded.sample) > coalesce(strlen(sample), 0)
        """)


def _new_or_newer(connection: Connection, statements: pa.Table, oldest_ms: int) -> pa.Table:
    """The two sources may differ a little on a start time, so nearby hours are searched too."""
    keys = statements.select(["workspace_id", "statement_id", "start_ms", "version_ms"])
    connection.register("offered", keys.append_column("position", pa.arange(0, keys.num_rows)))
    [(first_ms, last_ms)] = connection.execute(
        "SELECT min(start_ms), max(start_ms) FROM offered"
    ).fetchall()
    return connection.sql(
        f"""
        WITH newest AS (
            FROM offered WHERE start_ms >= {oldest_ms}
            QUALIFY row_number() OVER (
                PARTITION BY workspace_id, statement_id ORDER BY version_ms DESC, position) = 1),
        stored AS (
            SELECT rowid AS stored_row, workspace_id, statement_id, version_ms FROM statements
            WHERE start_ms BETWEEN {first_ms - HOUR_MS} AND {last_ms + HOUR_MS}
                AND statement_id IN (SELECT statement_id FROM offered))
        SELECT position, stored_row
        FROM newest LEFT JOIN stored USING (workspace_id, statement_id)
        WHERE stored_row IS NULL OR newest.version_ms > stored.version_ms
        ORDER BY start_ms, position
        """
    ).to_arrow_table()


def _follow_unfinished(connection: Connection, batch: Batch) -> None:
    if not (batch.finished or batch.unfinished):
        return
    workspace_id = batch.cursor.workspace_id
    rows = connection.execute(
        "SELECT statement_id FROM unfinished WHERE workspace_id = ?", [workspace_id]
    ).fetchall()
    followed = {statement_id for (statement_id,) in rows}
    if done := followed.intersection(batch.finished):
        connection.execute(
            "DELETE FROM unfinished WHERE workspace_id = ? AND statement_id IN (SELECT unnest(?))",
            [workspace_id, list(done)],
        )
    if added := {key: at for key, at in batch.unfinished.items() if key not in followed}:
        connection.execute(
            "INSERT INTO unfinished SELECT ?, unnest(?), unnest(?)",
            [workspace_id, list(added), list(added.values())],
        )

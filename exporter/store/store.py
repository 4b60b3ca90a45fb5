"""What the rest of the program asks of the store."""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import pyarrow as pa

from exporter.model.feed import Batch, Bookmarks, Cursor, Feed, WarehouseMetadata
from exporter.model.warehouse import WarehouseConfig, WarehouseKey
from exporter.model.window import RETENTION_MS, Span, Window
from exporter.store import configs, counters, ingest, samples
from exporter.store.database import Connection, Database
from exporter.store.labels import Labelled, Labeller
from exporter.store.migrations import MIGRATIONS
from exporter.store.rollups import Rollups
from exporter.store.schema import SCHEMA

MAX_TURN_SECONDS = 120

_TABLES_BY_WAREHOUSE = ("statements", "configs", "events", "bill")


class Store:
    def __init__(self, path: Path | None, memory_mib: int = 256) -> None:
        self.memory_mib = memory_mib
        self._turn = threading.Lock()
        self._labeller = Labeller()
        self._sampler = self._labeller.sampler
        self._sampler.room_for_long_samples = samples.LONG_SAMPLES_BYTES
        if path is None:  # A raw text can wait in memory only while the patterns last no longer.
            self._sampler.room_for_unmasked = samples.UNMASKED_BYTES
        # The daemon's jobs run side by side, and each further thread of a query takes memory.
        threads = 1 if path else None
        self._database = Database(
            path, memory_mib, SCHEMA, MIGRATIONS, self._labeller.forget, threads
        )
        self.rollups = Rollups(self._database, self._labeller)

    def open(self) -> None:
        self._database.open()

    def reading(self) -> AbstractContextManager[Connection]:
        """For a feature's own queries. Everything read inside sees the same moment."""
        return self._database.reading()

    @contextmanager
    def analysing(self) -> Iterator[Connection]:
        """Like `reading`, for work on the whole week. It takes turns, as two would not fit.

        One that is stuck holds up the next for no more than `MAX_TURN_SECONDS`.
        """
        has_turn = self._turn.acquire(timeout=MAX_TURN_SECONDS)
        try:
            with self.reading() as connection:
                yield connection
        finally:
            if has_turn:
                self._turn.release()

    def close(self) -> None:
        self._database.close()

    def ingest(self, batch: Batch, now_ms: int) -> None:
        with self._database.writing() as connection:
            ingest.merge(connection, self._labeller, batch, oldest_ms=now_ms - RETENTION_MS)

    def load(self, statements: Iterable[pa.Table], expected_bytes: int = 0) -> None:
        """Adds statements in bulk, and counts none. Repeats are dropped at the end."""
        # Both work while the next rows are read.
        with ThreadPoolExecutor(1) as sorter, ThreadPoolExecutor(1) as writer:
            written = None
            groups = ingest.label_in_bulk(self._labeller, statements, expected_bytes)
            for rows in groups:
                group = sorter.submit(ingest.by_warehouse, rows)
                if written:
                    written.result()
                written = writer.submit(self._append, group)
                del rows, group  # Or they stay in memory until the next are ready.
            if written:
                written.result()
        with self._database.writing() as connection:
            ingest.drop_repeats(connection)
            _fill_in_workspaces(connection)

    def save_metadata(self, metadata: WarehouseMetadata, cursor: Cursor | None = None) -> None:
        """Replaces each part that `metadata` has."""
        with self._database.writing() as connection:
            if metadata.configs:
                configs.replace_recorded(connection, metadata.configs)
            if metadata.events:
                rows = [
                    event.key._asdict() | {"at_ms": event.at_ms, "clusters": event.clusters}
                    for event in metadata.events
                ]
                _replace(connection, "events", pa.Table.from_pylist(rows))
            if metadata.bill is not None:
                _replace(connection, "bill", metadata.bill)
            if names := metadata.workspace_names:
                columns = {"workspace_id": list(names), "name": list(names.values())}
                _replace(connection, "workspaces", pa.table(columns))
            if cursor:
                ingest.save_cursor(connection, cursor)

    def save_cursors(self, cursors: Iterable[Cursor]) -> None:
        with self._database.writing() as connection:
            for cursor in cursors:
                ingest.save_cursor(connection, cursor)

    def observe_configs(
        self,
        workspace_id: str,
        listed: Mapping[WarehouseKey, WarehouseConfig],
        now_ms: int,
        team_tags: Mapping[WarehouseKey, str | None] | None = None,
    ) -> bool:
        """Returns whether anything changed."""
        with self._database.writing() as connection:
            return configs.observe(connection, workspace_id, listed, now_ms, team_tags or {})

    def drop_old_rows(self, now_ms: int) -> None:
        """The bill and the events stay, since each reading replaces them."""
        with self._database.writing() as connection:
            for table in ("statements", "rollups", "user_rollups", "unfinished"):
                connection.execute(
                    f"DELETE FROM {table} WHERE start_ms < ?", [now_ms - RETENTION_MS]
                )
            [(dropped,)] = connection.execute("""
                DELETE FROM patterns
                WHERE NOT EXISTS (FROM statements s WHERE s.fingerprint = patterns.fingerprint)
                    AND NOT EXISTS (FROM rollups r WHERE r.fingerprint = patterns.fingerprint)
            """).fetchall()
            if dropped:
                self._labeller.forget()
            used = samples.bytes_in_long_samples(connection)
            self._sampler.room_for_long_samples = samples.LONG_SAMPLES_BYTES - used

    def samples(self, fingerprints: Sequence[str]) -> samples.Samples:
        """Each pattern's masked SQL, if it has text."""
        with self._database.reading() as connection:
            return samples.read_samples(connection, fingerprints, self._sampler)

    def cursors(self) -> list[Cursor]:
        with self._database.reading() as connection:
            return _cursors(connection)

    def bookmarks(self, workspace_id: str, warehouse_id: str = "") -> Bookmarks:
        with self._database.reading() as connection:
            owner = workspace_id, warehouse_id
            cursors = {
                c.feed: c for c in _cursors(connection) if (c.workspace_id, c.warehouse_id) == owner
            }
            unfinished = connection.execute(
                "SELECT statement_id, start_ms FROM unfinished WHERE workspace_id = ?",
                [workspace_id],
            ).fetchall()
        return Bookmarks(cursors, dict(unfinished))

    def workspace_names(self) -> dict[str, str]:
        with self._database.reading() as connection:
            return dict(connection.execute("FROM workspaces").fetchall())

    def statement_counts(self) -> dict[WarehouseKey, counters.StatementCounts]:
        with self._database.reading() as connection:
            return counters.read(connection)

    def change_times(self, window: Window) -> list[int]:
        """When each warehouse's sizing last changed, if that was in the window."""
        with self._database.reading() as connection:
            timelines = configs.timelines(connection).values()
        changes = filter(None, (t.until(window.end_ms).last_change() for t in timelines))
        return sorted(at_ms for at_ms, _ in changes if at_ms > window.start_ms)

    def oldest_start_ms(self) -> int | None:
        return self._start_ms("min")

    def newest_start_ms(self) -> int | None:
        return self._start_ms("max")

    def holds_statements(self, key: WarehouseKey, statement_ids: Collection[str]) -> bool:
        if not statement_ids:
            return True
        with self._database.reading() as connection:
            found = connection.execute(
                """SELECT statement_id FROM statements WHERE workspace_id = ? AND warehouse_id = ?
                    AND statement_id IN (SELECT unnest(?))""",
                [*key, list(statement_ids)],
            ).fetchall()
        return {statement_id for (statement_id,) in found} >= set(statement_ids)

    def find_warehouse(self, warehouse: str, window: Window) -> WarehouseKey:
        """By id or name, among those whose configuration is known. Raises InputError."""
        with self._database.reading() as connection:
            return configs.find_timeline(connection, warehouse, window).current.key

    def _append(self, group: Future[Labelled]) -> None:
        labelled = group.result()
        with self._database.writing() as connection:
            ingest.append(connection, labelled)
        if labelled.statements.num_rows == ingest.ROW_GROUP:
            self._database.compress()

    def _start_ms(self, which: str) -> int | None:
        with self._database.reading() as connection:
            [(found,)] = connection.execute(f"SELECT {which}(start_ms) FROM statements").fetchall()
        return None if found is None else int(found)


def _cursors(connection: Connection) -> list[Cursor]:
    rows = connection.execute("FROM cursors").fetchall()
    return [
        Cursor(Feed(feed), workspace_id, opened_ms, Span(*read), warehouse_id)
        for feed, workspace_id, warehouse_id, opened_ms, *read in rows
    ]


def _replace(connection: Connection, table: str, rows: pa.Table) -> None:
    connection.execute(f"DELETE FROM {table}")
    connection.from_arrow(rows).insert_into(table)


def _fill_in_workspaces(connection: Connection) -> None:
    """A file without workspace ids borrows them from the other files, by warehouse id."""
    keys = " UNION ".join(
        f"SELECT workspace_id, warehouse_id FROM {t}" for t in _TABLES_BY_WAREHOUSE
    )
    for table in _TABLES_BY_WAREHOUSE:
        if connection.execute(f"SELECT 1 FROM {table} WHERE workspace_id = '' LIMIT 1").fetchall():
            connection.execute(f"""
                UPDATE {table} SET workspace_id = known.workspace_id
                FROM (SELECT warehouse_id, max(workspace_id) AS workspace_id FROM ({keys})
                    GROUP BY ALL HAVING max(workspace_id) <> '') known
                WHERE {table}.workspace_id = '' AND {table}.warehouse_id = known.warehouse_id
            """)

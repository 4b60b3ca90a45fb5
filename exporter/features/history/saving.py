"""Stores batches of statements: in bulk for a one-off command, else one transaction each."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from exporter.features.history.records import Counters
from exporter.model.feed import Batch
from exporter.runtime.context import Context

_counters_lock = threading.Lock()


def save(context: Context, batches: Iterable[Batch]) -> int:
    """Returns how many batches there were."""
    if context.once:
        return _save_in_bulk(context, batches)
    saved = 0
    try:
        for batch in batches:
            context.store.ingest(batch, context.clock())
            saved += 1
    finally:
        if saved:
            publish_counters(context)
    return saved


def load(context: Context, tables: Iterable[pa.Table], expected_bytes: int = 0) -> None:
    """Stores statements that no counter needs to follow, and reports progress."""

    def counted() -> Iterator[pa.Table]:
        for table in filter(len, tables):
            if context.once:
                context.once.progress(table.num_rows)
            yield table
        if expected_bytes:  # Storing the last rows leaves a core free for the later jobs' imports.
            for feature in context.features:
                aside.submit(feature.load, "jobs")

    with ThreadPoolExecutor(1) as aside:
        context.store.load(counted(), expected_bytes)


def publish_counters(context: Context) -> None:
    # Without the lock, an older reading could be published after a newer.
    with _counters_lock:
        context.publish(
            Counters(context.store.statement_counts(), context.store.rollups.are_used())
        )


def _save_in_bulk(context: Context, batches: Iterable[Batch]) -> int:
    cursors = []

    def tables() -> Iterator[pa.Table]:
        for batch in batches:
            cursors.append(batch.cursor)
            yield batch.statements

    load(context, tables())
    context.store.save_cursors(cursors)
    return len(cursors)

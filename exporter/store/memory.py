"""DuckDB's memory: its limit, its cache, and where it spills."""

import functools
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

IDLE_MIB = 32
"""What a file may keep in memory once its cache is shrunk."""


def limit_of(connection: Connection) -> str:
    [(limit,)] = connection.execute("SELECT current_setting('memory_limit')").fetchall()
    return str(limit)


def shrink_cache(connection: Connection, most_mib: int) -> None:
    """DuckDB keeps every block that it has read, though the system caches the file too.

    Only a lower limit makes it let go, which would fail a query, so none may be running.
    """
    with suppress(duckdb.Error):
        limit = limit_of(connection)
        if not limit.endswith("MiB"):  # A larger one is shown rounded, so cannot be put back.
            return
        try:
            connection.execute(f"SET memory_limit = '{min(IDLE_MIB, most_mib)}MiB'")
        finally:
            connection.execute(f"SET memory_limit = '{limit}'")


def spill_path() -> Path:
    """For a database with no file. DuckDB makes this folder when it spills, and removes it."""
    return Path(_private_folder().name, secrets.token_hex(8))


def remove_spills() -> None:
    """For a process that ends without Python's own clean-up."""
    if _private_folder.cache_info().currsize:
        _private_folder().cleanup()


@functools.cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="dbsql-exporter-", ignore_cleanup_errors=True)

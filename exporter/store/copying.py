"""Copies a migrated file. What a migration removed stays in its free blocks, but is not copied."""

from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

UNCOPIED = "uncopied"
"""A table that marks a migrated file until a copy replaces it, so that a restart carries on."""


def copy_database(connection: Connection, path: Path) -> None:
    """Afterwards neither file has a log, which could be replayed into the other."""
    [(name,)] = connection.execute("SELECT current_database()").fetchall()
    source, file = name.replace('"', '""'), str(path).replace("'", "''")
    connection.execute(f"""
        CHECKPOINT;
        DETACH DATABASE IF EXISTS the_copy;
        ATTACH '{file}' AS the_copy;
        COPY FROM DATABASE "{source}" TO the_copy;
        DROP TABLE the_copy.{UNCOPIED};
        CHECKPOINT the_copy;
        DETACH the_copy;
    """)


def remove(path: Path) -> None:
    """With its log."""
    for file in (path, path.with_name(f"{path.name}.wal")):
        file.unlink(missing_ok=True)

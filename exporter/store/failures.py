"""Tells DuckDB's failures apart: a damaged file, a lack of room, or a file that cannot be used."""

import re
import time
from pathlib import Path

import duckdb

from exporter.model.errors import InputError, StoreError

_DAMAGE = re.compile(
    r"corrupt|checksum|not a valid DuckDB|could not read (all|enough) bytes|replaying WAL"
    r"|serialization error|failed to deserialize",
    re.IGNORECASE,
)
_SHORTAGE = re.compile(r"no space|quota|file too large|out of memory|open files", re.IGNORECASE)
_UNUSABLE = re.compile(r"permission denied|read-only|version number|is a directory", re.IGNORECASE)
_FAILURES = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.InternalException,
    duckdb.SerializationException,
    duckdb.OutOfMemoryException,
    duckdb.TransactionException,
    duckdb.ConnectionException,
)


def is_failure(error: duckdb.Error) -> bool:
    """Of the store, as opposed to a mistake in a query."""
    return isinstance(error, _FAILURES) or is_damage(error)


def is_damage(error: duckdb.Error) -> bool:
    """A sound file can also fail to open for lack of room, or of memory."""
    if isinstance(error, duckdb.ProgrammingError | duckdb.DataError | duckdb.IntegrityError):
        return False  # These quote names and values, which could hold any word, as a path could.
    message = re.sub(r'"[^"]*"', "", str(error))
    return bool(_DAMAGE.search(message)) and not _SHORTAGE.search(message)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def is_shortage(error: duckdb.Error) -> bool:
    return bool(_SHORTAGE.search(str(error)))


def refusal(path: Path | None, error: duckdb.Error) -> InputError | StoreError:
    """Why a file did not open. It is an InputError when trying again would not help."""
    message = first_line(error)
    if re.search(r"\block\b", message.replace(str(path), "")):
        return InputError(f"{path} is in use by another process; use another --data-dir")
    kind = InputError if _UNUSABLE.search(message) else StoreError
    return kind(f"cannot open {path}: {message}")


def set_aside(path: Path) -> str:
    """Renames a damaged file, and returns its new name."""
    suffix = f".damaged-{time.time_ns()}"
    try:
        # The log goes first: left behind, it would be replayed into the new file.
        for file in (*path.parent.glob(f"{path.name}.wal*"), path):
            if ".damaged-" not in file.name:
                file.rename(file.with_name(file.name + suffix))
    except OSError as failure:
        raise StoreError(f"cannot set {path} aside: {failure.strerror}") from None
    return f"{path}{suffix}"

"""A DuckDB file: transactions on it, and opening it again after a failure."""

import errno
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import structlog

from exporter.model.errors import InputError, StoreError
from exporter.store import copying, failures, memory
from exporter.store.migrate import Migrations

Connection = duckdb.DuckDBPyConnection

OPEN_SECONDS = 3600
CACHE_SECONDS = 30


log = structlog.get_logger()


class Database:
    """After a failure the file is closed, and the next use opens it again."""

    def __init__(
        self,
        path: Path | None,
        memory_mib: int,
        schema: str,
        migrations: Migrations[Connection],
        on_loss: Callable[[], None] = lambda: None,
        threads: int | None = None,
    ) -> None:
        """With no path, nothing outlasts this object. `on_loss` hears of writes that are undone.

        `schema` creates the tables of the current format.
        """
        self._schema = schema
        self._threads = threads
        self._migrations = migrations
        self._on_loss = on_loss
        self._path = path
        self._memory_mib = memory_mib
        self._open_lock = threading.Lock()
        self._write_lock = threading.Lock()
        self._migration_lock = threading.Lock()
        self._connection: Connection | None = None
        self._is_migrated = False
        self._users = 0
        self._cached_until = time.monotonic() + CACHE_SECONDS
        self._open_until = time.monotonic() + OPEN_SECONDS
        self._failure: duckdb.Error | None = None
        self._closed = False
        self._replacements = 0
        self._job = threading.local()

    def open(self) -> None:
        """Refuses a file that is locked or too new. An older one is migrated at its first use."""
        with self._open_lock:
            self._connection = self._connection or self._connect()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Everything read inside sees the same moment."""
        with self._transaction() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._write_lock:
            try:
                with self._transaction() as connection:
                    self._refuse_stale_job()
                    yield connection
            except BaseException:
                self._on_loss()
                raise

    def compress(self) -> None:
        """Rows then take a seventh of the room. In memory, DuckDB would wait until it is full."""
        with self._write_lock, self._cursor() as connection:
            connection.execute("CHECKPOINT")

    def close(self) -> None:
        """Waits for a write, but not for a read."""
        with self._write_lock, self._open_lock:
            self._closed = True
            self._disconnect()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        self._migrate()
        with self._cursor() as connection:
            connection.begin()
            yield connection
            connection.commit()

    @contextmanager
    def _cursor(self) -> Iterator[Connection]:
        shared, failure = self._acquire(), None
        try:
            with shared.cursor() as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except duckdb.Error as error:
            if not failures.is_failure(error):
                raise
            if self._path and not isinstance(error, duckdb.OutOfMemoryException):
                failure = error
            raise StoreError(f"the store failed: {failures.first_line(error)}") from None
        finally:
            self._release(failure)

    def _migrate(self) -> None:
        """Other users of the store wait for it. After a failure, the next one tries again."""
        with self._migration_lock:
            if self._is_migrated:
                return
            with self._cursor() as connection:
                [(found,)] = connection.execute("SELECT version FROM format").fetchall()
                if found < (current := self._migrations.current_format):
                    connection.execute(
                        f"BEGIN; CREATE TABLE IF NOT EXISTS {copying.UNCOPIED} (x INT)"
                    )
                    self._migrations.apply(connection, self._path, found)
                    connection.execute(f"UPDATE format SET version = {current}; COMMIT")
                is_uncopied = copying.UNCOPIED in _tables(connection)
            if self._path and is_uncopied:
                self._replace_with_copy(self._path.resolve())
            self._is_migrated = True

    def _replace_with_copy(self, path: Path) -> None:
        copy = path.with_name(f"{path.name}.copy")
        try:
            copying.remove(copy)
            with self._cursor() as connection:
                copying.copy_database(connection, copy)
            shutil.copymode(path, copy)
            with self._open_lock:
                if not self._closed:
                    self._disconnect()
                    copy.replace(path)
        except OSError as error:
            raise StoreError(f"cannot replace {path}: {error.strerror}") from None
        finally:
            with suppress(OSError):
                copying.remove(copy)

    def _refuse_stale_job(self) -> None:
        """Its cursor could vouch for rows that went with a damaged file. Each job has a thread."""
        if self._job.replacements != self._replacements:
            self._job.replacements = self._replacements
            raise StoreError("the store was replaced, so this job starts over")

    def _acquire(self) -> Connection:
        with self._open_lock:
            if self._closed:
                raise StoreError("the store is closed")
            if self._failure:
                raise StoreError(f"the store failed: {failures.first_line(self._failure)}")
            if self._connection is None:
                self._connection = self._connect()
            vars(self._job).setdefault("replacements", self._replacements)
            self._users += 1
            return self._connection

    def _release(self, failure: duckdb.Error | None) -> None:
        """DuckDB hands out the failed instance again for as long as anyone still uses it."""
        with self._open_lock:
            self._users -= 1
            if failure and (self._failure is None or failures.is_damage(failure)):
                self._failure = failure
            if self._failure and not self._users:
                failure, self._failure = self._failure, None
                self._disconnect()
                self._set_aside_if_damaged(failure)
            if self._path and not self._users and time.monotonic() > self._cached_until:
                self._cached_until = time.monotonic() + CACHE_SECONDS
                if time.monotonic() > self._open_until:
                    self._open_until = time.monotonic() + OPEN_SECONDS
                    self._reopen()
                if self._connection is not None:
                    memory.shrink_cache(self._connection, self._memory_mib)

    def _reopen(self) -> None:
        """DuckDB keeps a little memory from each write for as long as the file is open."""
        if self._connection is None:
            return
        with suppress(duckdb.Error, InputError, StoreError):  # The next use tries again.
            limit = memory.limit_of(self._connection)
            self._disconnect()
            self._connection = self._connect()
            self._connection.execute(f"SET memory_limit = '{limit}'")

    def _connect(self) -> Connection:
        is_new = self._path is not None and not os.path.lexists(self._path)
        try:
            return self._open()
        except duckdb.Error as error:
            if is_new and self._path and failures.is_shortage(error):
                self._path.unlink(missing_ok=True)  # Half a header would pass for damage.
            if is_new or not self._set_aside_if_damaged(error):
                raise failures.refusal(self._path, error) from None
        return self._connect()

    def _open(self) -> Connection:
        config: dict[str, str | bool | int | float | list[str]] = {
            "memory_limit": f"{self._memory_mib}MiB",
            "allocator_background_threads": True,  # They give freed memory back.
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
        }
        if self._threads:
            config["threads"] = self._threads
        if self._path is None:
            config["temp_directory"] = str(memory.spill_path())
        else:
            try:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            except OSError as error:
                kind = StoreError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
                raise kind(f"cannot create {self._path.parent}: {error.strerror}") from None
        connection = duckdb.connect(self._path or ":memory:", config=config)
        try:
            self._check_format(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _check_format(self, connection: Connection) -> None:
        tables = _tables(connection)
        if not tables:
            connection.execute(f"""BEGIN; {self._schema}
                CREATE TABLE format (version INTEGER NOT NULL);
                INSERT INTO format VALUES ({self._migrations.current_format}); COMMIT;""")
        elif "format" not in tables:
            raise InputError(f"{self._path} is another program's database")
        [(found,)] = connection.execute("SELECT version FROM format").fetchall()
        self._migrations.refuse_newer(self._path, found)

    def _set_aside_if_damaged(self, error: duckdb.Error) -> bool:
        if not (self._path and failures.is_damage(error)):
            return False
        kept_as = failures.set_aside(self._path)
        self._replacements += 1
        self._on_loss()
        log.error("the store is damaged; refilling a new one", kept_as=kept_as)
        return True

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(duckdb.Error):
                connection.close()


def _tables(connection: Connection) -> set[str]:
    return {name for (name,) in connection.execute("SHOW TABLES").fetchall()}

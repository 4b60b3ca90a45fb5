"""Exports of the system tables, or saved pages of the REST API, from a file or a folder."""

import glob
import itertools
import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from exporter.model.errors import InputError
from exporter.model.feed import WarehouseMetadata
from exporter.model.team_settings import TEAM_KEYS
from exporter.model.units import MIB
from exporter.sources import metadata_rows as metadata_rows
from exporter.sources.columns import (
    MAX_JSON_VALUE_BYTES,
    Columns,
    explained,
    plain_name,
    raw_connection,
)
from exporter.sources.files.delimited import read_delimited
from exporter.sources.files.statement_result import is_statement_result, read_statement_result
from exporter.sources.history_rows import HISTORY_COLUMNS, statements_query
from exporter.sources.rest import records as rest_records
from exporter.sources.rest.schema import STATEMENTS
from exporter.sources.workspace import Record

BATCH_BYTES = 16 * MIB
_ROWS_PER_READ = 2048
_FORMATS = {
    ".parquet": "parquet",
    ".csv": "csv",
    ".tsv": "csv",
    ".txt": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
}
_JSON_OBJECTS = (
    f"read_json_objects(?, format = 'auto', maximum_object_size = {MAX_JSON_VALUE_BYTES})"
)
_REST_KEYS = {"res", "has_next_page", "query_start_time_ms"}


class FileSource:
    def __init__(self, path: Path, team_keys: Sequence[str] = TEAM_KEYS) -> None:
        self._path = path
        self._team_keys = team_keys
        with explained(str(path)):
            if not path.exists():
                raise InputError(f"{path} does not exist")
            self._history = self._find("query_history") if path.is_dir() else [path]
            self.history_bytes = sum(file.stat().st_size for file in self._history)
        if not self._history:
            raise InputError(f"{path} has no query_history file in Parquet, CSV or JSON")

    def statements(self, ids: Collection[str] = ()) -> Iterator[pa.Table]:
        """In batches of bounded size, since they hold raw text. Given `ids`, it may skip others."""
        for path in self._history:
            with _opened(path, HISTORY_COLUMNS) as rows:
                if _format_of(path) == "json" and not _REST_KEYS.isdisjoint(rows.columns):
                    for records in _rest_records(path):
                        yield rest_records.ended_statements(records, "", self._team_keys)
                else:
                    query = statements_query(rows, str(path), self._team_keys)
                    statements = _with_ids(rows, ids).query("raw_rows", query)
                    assert statements is not None  # Only a command gives none.
                    yield from _bounded(statements.to_arrow_reader(_ROWS_PER_READ))

    def metadata(self) -> WarehouseMetadata:
        configs, events, price_lists, usage = [], [], [], []
        for path in self._find("warehouses"):
            with _opened(path, metadata_rows.WAREHOUSE_COLUMNS) as rows:
                configs += metadata_rows.configs_from(rows, str(path), self._team_keys)
        for path in self._find("warehouse_events"):
            with _opened(path, metadata_rows.EVENT_COLUMNS) as rows:
                events += metadata_rows.events_from(rows, str(path))
        for path in self._find("list_prices"):
            with _opened(path, metadata_rows.PRICE_COLUMNS) as rows:
                price_lists.append(metadata_rows.prices_from(rows, str(path)))
        prices = pa.concat_tables(price_lists) if price_lists else None
        for path in self._find("billing_usage"):
            with _opened(path, metadata_rows.USAGE_COLUMNS) as rows:
                usage.append(metadata_rows.usage_from(rows, str(path)))
        bill = metadata_rows.bill_from(pa.concat_tables(usage), prices) if usage else None
        names: dict[str, str] = {}
        for path in self._find("workspaces_latest"):
            with _opened(path, metadata_rows.WORKSPACE_COLUMNS) as rows:
                names |= metadata_rows.workspace_names_from(rows, str(path))
        return WarehouseMetadata(configs, events, bill, names)

    def _find(self, table: str) -> list[Path]:
        """`table.EXT`, or the parts in a folder of that name, as Spark writes them."""
        if not self._path.is_dir():
            return []
        named = [
            p for p in sorted(self._path.iterdir()) if plain_name(p.name.split(".")[0]) == table
        ]
        found = [parts for path in named if (parts := _data_files(path))]
        if len(found) > 1:
            raise InputError(f"{self._path} has more than one {table} file; keep one")
        if named and not found:
            raise InputError(f"{named[0]} is not Parquet, CSV or JSON")
        return found[0] if found else []


def _with_ids(rows: duckdb.DuckDBPyRelation, ids: Collection[str]) -> duckdb.DuckDBPyRelation:
    wanted = ", ".join(str(duckdb.ConstantExpression(each)) for each in ids)
    return rows.filter(f"{Columns(rows).text('statement_id')} IN ({wanted})") if ids else rows


def _format_of(path: Path) -> str | None:
    return _FORMATS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _data_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if _format_of(path) else []
    if (path / "_delta_log").exists():
        raise InputError(f"{path} is a Delta table, whose files hold old rows too; export it")
    return [p for p in sorted(path.rglob("[!._]*.*")) if _format_of(p) and p.stat().st_size]


@contextmanager
def _opened(path: Path, expected: Collection[str]) -> Iterator[duckdb.DuckDBPyRelation]:
    file_format = _format_of(path)
    if file_format is None:
        raise InputError(f"{path} is not named as a Parquet, CSV or JSON file")
    with raw_connection() as connection, explained(str(path)):
        if not path.stat().st_size:
            raise InputError(f"{path} is empty")
        # Reading ahead holds whole row groups of raw text, and masking has use for the cores.
        connection.execute("SET threads = 1; SET read_ahead_depth = 0")
        if file_format == "parquet":
            yield connection.read_parquet(_pattern(path), hive_partitioning=False)
        elif file_format == "json":
            yield _json_rows(connection, path)
        else:
            yield connection.from_arrow(read_delimited(path, expected))


def _pattern(path: Path) -> str:
    return glob.escape(str(path.absolute()))


def _json_rows(connection: duckdb.DuckDBPyConnection, path: Path) -> duckdb.DuckDBPyRelation:
    """Every value is read as text, so no guess at a type can turn an id into a number."""
    # Spark leaves out keys that are null, so a sample of the rows could miss a rare one.
    keys = connection.execute(
        f"SELECT DISTINCT unnest(json_keys(json)) FROM {_JSON_OBJECTS} ORDER BY 1", [_pattern(path)]
    ).fetchall()
    if not keys:
        raise InputError(f"{path} holds no JSON objects")
    if is_statement_result(key for (key,) in keys):
        return connection.from_arrow(read_statement_result(path, _documents(path)))
    return connection.read_json(
        _pattern(path),
        columns={key: "VARCHAR" for (key,) in keys if plain_name(key)},
        format="auto",
        records="true",
        hive_partitioning=False,
        maximum_object_size=MAX_JSON_VALUE_BYTES,
    )


def _documents(path: Path) -> Iterator[Any]:
    with raw_connection() as connection:
        texts = connection.execute(f"SELECT json FROM {_JSON_OBJECTS}", [_pattern(path)])
        try:
            yield from (json.loads(text) for (text,) in iter(texts.fetchone, None))
        except json.JSONDecodeError:  # DuckDB allows more, such as a comma before a bracket.
            raise InputError(f"{path} is not valid JSON") from None


def _rest_records(path: Path) -> Iterator[list[Record]]:
    """From pages, or from the bare records that the Databricks CLI prints."""
    records = itertools.chain.from_iterable(
        [document] if "query_id" in document else document.get("res") or []
        for document in _documents(path)
    )
    try:
        while batch := list(itertools.islice(records, _ROWS_PER_READ)):
            yield _checked(path, batch)
    except (TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        raise InputError(f"{path} is not a page of the Query History API") from None


def _checked(path: Path, values: list[object]) -> list[Record]:
    """An edited record would otherwise be dropped, or lose its waits, without a word."""
    records, discarded, malformed = STATEMENTS.check(values)
    if discarded["record"]:
        raise InputError(f"{path} is not a page of the Query History API")
    if malformed:
        raise InputError(f"{path}: a history record has a malformed {malformed[0]}")
    if not all(map(rest_records.has_status, records)):
        raise InputError(f"{path}: a status is not one that the API gives, such as FINISHED")
    if not all(map(rest_records.start_of, records)):
        raise InputError(f"{path}: a query_start_time_ms is not a time in milliseconds")
    return records


def _bounded(reader: pa.RecordBatchReader) -> Iterator[pa.Table]:
    held, size = [], 0
    for batch in reader:
        held.append(batch)
        size += batch.nbytes
        if size >= BATCH_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)

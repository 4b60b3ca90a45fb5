"""From the columns of `system.query.history` to the statement schema. Every source ends here."""

import functools
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import duckdb
import pyarrow as pa

from exporter.model.people import application_without_person
from exporter.model.statement import ENDED_STATUSES, STATEMENT_SCHEMA
from exporter.model.team_settings import TEAM_KEYS
from exporter.model.units import DAY_MS, to_ms
from exporter.sources.columns import NO_VALUE, Columns, explained, measured, raw_connection
from exporter.sources.failures import error_class, is_platform_failure
from exporter.sources.senders import SOURCE_PATHS, source_of, workload_of
from exporter.sources.spellings import OWN_COMMENT, OWN_TAG
from exporter.sources.tags import TAG_LIST, name_in_tag, tag, tag_columns, team_tag

MEASURE_COLUMNS = {
    "cold_start_ms": "waiting_for_compute_duration_ms",
    "queue_ms": "waiting_at_capacity_duration_ms",
    "compile_ms": "compilation_duration_ms",
    "execution_ms": "execution_duration_ms",
    "task_ms": "total_task_duration_ms",
    "fetch_ms": "result_fetch_duration_ms",
    "read_bytes": "read_bytes",
    "read_rows": "read_rows",
    "produced_rows": "produced_rows",
    "read_files": "read_files",
    "pruned_files": "pruned_files",
    "read_partitions": "read_partitions",
    "spilled_bytes": "spilled_local_bytes",
    "shuffled_bytes": "shuffle_read_bytes",
    "written_bytes": "written_bytes",
}
STRUCT_COLUMNS = ("compute", "query_source", "query_tags", "channel_used")
HISTORY_COLUMNS = (
    "workspace_id",
    "statement_id",
    "session_id",
    "execution_status",
    "statement_text",
    "statement_type",
    "error_message",
    "executed_by",
    "client_application",
    "start_time",
    "end_time",
    "update_time",
    "total_duration_ms",
    "read_io_cache_percent",
    "from_result_cache",
    *MEASURE_COLUMNS.values(),
    *STRUCT_COLUMNS,
)
LONGEST_STATEMENT_MS = 30 * DAY_MS
"""A longer duration or wait is a placeholder. By default, Databricks stops one after two days."""

# Text that is encrypted with a customer's key reads as one long run of base64.
NO_TEXT = r"(?i)^\s*(?:[<\[]redacted[>\]]|null|[\w+/=-]{40,})?\s*$"
UNFINISHED_STATUSES = ("QUEUED", "RUNNING", "STARTED", "COMPILING", "COMPILED")
_FIRST_MS, _LAST_MS = (to_ms(datetime(year, 1, 1, tzinfo=UTC)) for year in (2000, 2200))
_OFTEN_EMPTY = ("query_source", "query_tags", "channel_used", "error_message")
_WORTH_OPTIMIZING = 1000
"""Fewer rows are converted in less time than DuckDB takes to optimize the query."""

_shared_connection = functools.cache(raw_connection)


def statements_from(rows: pa.Table, origin: str, team_keys: Sequence[str] = TEAM_KEYS) -> pa.Table:
    """For rows from Databricks, which no user can correct: a value that is unreadable is NULL."""
    # Most of the query is about these columns, and planning it takes longer than running it.
    sparse = [name for name in _OFTEN_EMPTY if name in rows.column_names]
    rows = rows.drop_columns([name for name in sparse if rows[name].null_count == len(rows)])
    with _shared_connection().cursor() as connection, explained(origin):
        connection.register("raw_rows", rows)
        query = _query_for(rows.schema, origin, tuple(team_keys))
        if rows.num_rows < _WORTH_OPTIMIZING:
            connection.execute("PRAGMA disable_optimizer")
        # A relation would bind the long query twice.
        connection.execute(f"CREATE TEMP TABLE converted AS {query}")
        return connection.table("converted").to_arrow_table()


@functools.lru_cache(maxsize=64)
def _query_for(schema: pa.Schema, origin: str, team_keys: tuple[str, ...]) -> str:
    """Building it takes as long as running it on a poll."""
    with _shared_connection().cursor() as connection:
        connection.register("raw_rows", schema.empty_table())
        return statements_query(connection.sql("FROM raw_rows"), origin, team_keys, strict=False)


def statements_query(
    rows: duckdb.DuckDBPyRelation,
    origin: str,
    team_keys: Sequence[str] = TEAM_KEYS,
    strict: bool = True,
) -> str:
    """Statements that ended on a warehouse, without our own, from the view `raw_rows` of `rows`."""
    c = Columns(rows, row_name="statement_id", strict=strict)
    c.require(origin, "start_time")
    c.require(origin, "compute", "warehouse_id", "compute_warehouse_id")
    c.require(origin, "total_duration_ms", "end_time")
    read = {
        "workspace_id": f"coalesce({c.identifier('workspace_id')}, '')",
        "warehouse_id": c.field("compute", "warehouse_id"),
        "statement_id": f"coalesce({c.text('statement_id')}, uuid()::VARCHAR)",
        "status": c.keyword("execution_status", ENDED_STATUSES),
        "statement_type": c.keyword("statement_type", ("SELECT", "INSERT", "MERGE", "OTHER")),
        "text": c.raw("statement_text"),
        "error": c.raw("error_message"),
        "user_name": c.text("executed_by"),
        "application": c.text("client_application"),
        "session_id": f"left({c.text('session_id')}, 64)",
        "dbsql_version": f"left({c.field('channel_used', 'dbsql_version')}, 40)",
        "tags": c.entries("query_tags") if c.is_map("query_tags") else c.json("query_tags"),
        "source_ids": c.leaves("query_source", SOURCE_PATHS),
        "start_ms": c.instant("start_time"),
        "end_ms": c.instant("end_time"),
        "version_ms": c.instant("update_time"),
        "duration_ms": c.count("total_duration_ms"),
        "io_cache_percent": c.decimal("read_io_cache_percent", "DOUBLE"),
        "from_result_cache": c.boolean("from_result_cache"),
        **{name: c.count(column) for name, column in MEASURE_COLUMNS.items()},
    }
    start = f"""CASE WHEN start_ms BETWEEN {_FIRST_MS} AND {_LAST_MS} THEN start_ms
        ELSE {c.invalid("start_time", "a time between 2000 and 2200", "statement_id")} END"""
    application = application_without_person("application", "user_name")
    tags = "tags" if c.is_map("query_tags") else TAG_LIST
    derived = _derived(c, team_keys)
    # A filter would be pushed down, where it repeats the work of each column that it reads.
    return f"""
        WITH named AS (SELECT {_aliased(read)} FROM raw_rows),
        listed AS (SELECT * REPLACE ({tags} AS tags) FROM named),
        tagged AS (SELECT *, {tag_columns("user_name", team_keys)} FROM listed OFFSET 0),
        kept AS (
            SELECT * REPLACE ({start} AS start_ms, {application} AS application) FROM tagged
            WHERE warehouse_id IS NOT NULL AND coalesce(status NOT IN {UNFINISHED_STATUSES}, true)
                AND {tag(OWN_TAG)} IS NULL
                AND NOT coalesce(starts_with(text, '{OWN_COMMENT}'), false))
        SELECT {_aliased({name: derived.get(name, name) for name in STATEMENT_SCHEMA.names})}
        FROM kept {"" if strict else "WHERE start_ms IS NOT NULL"}"""


def _aliased(values: Mapping[str, str]) -> str:
    return ", ".join(f'{value} AS "{name}"' for name, value in values.items())


def measure(name: str, value: str) -> str:
    """`value`, or NULL if it is implausible for the measure. DuckDB and Spark both run it."""
    if name == "task_ms":
        return measured(value, 10_000 * LONGEST_STATEMENT_MS)
    return measured(value, LONGEST_STATEMENT_MS) if name.endswith("_ms") else measured(value)


def end_and_duration(start: str, end: str, duration: str) -> dict[str, str]:
    """Each stands in for the other if that is missing or implausible."""
    end = f"CASE WHEN {end} BETWEEN {start} AND {start} + {LONGEST_STATEMENT_MS} THEN {end} END"
    duration = measure("duration_ms", duration)
    return {
        "end_ms": f"coalesce({end}, {start} + {duration}, {start})",
        "duration_ms": f"coalesce({duration}, {end} - {start})",
    }


def _derived(c: Columns, team_keys: Sequence[str]) -> dict[str, str]:
    def field(path: str) -> str:
        place = SOURCE_PATHS.index(path) + 1
        return f"source_ids[{place}]" if c.has("query_source") else NO_VALUE

    def absent(key: str) -> str:
        return NO_VALUE

    value, name = (tag, name_in_tag) if c.has("query_tags") else (absent, absent)
    unknown = c.invalid("execution_status", "FINISHED, FAILED or CANCELED", "statement_id")
    is_platform = is_platform_failure("error") if c.has("error_message") else "false"
    return {
        "status": f"""coalesce(CASE WHEN status IN {ENDED_STATUSES} THEN status
            WHEN status = 'CANCELLED' THEN 'CANCELED' WHEN status IS NOT NULL THEN {unknown} END,
            'FINISHED')""",
        "text": f"CASE WHEN NOT regexp_matches(text, '{NO_TEXT}') THEN text END",
        "statement_type": "left(statement_type, 40)",
        "error_class": error_class("error"),
        # Without a status it is not known whether a statement failed, and this NULL says so.
        "platform_failure": f"""CASE WHEN status = 'FAILED' THEN {is_platform}
            WHEN status IS NOT NULL THEN false END""",
        "source": source_of(name, field),
        "workload": workload_of(value, name, field, "application"),
        "team_tag": team_tag(team_keys) if c.has("query_tags") else NO_VALUE,
        "version_ms": f"if(version_ms BETWEEN 0 AND {_LAST_MS}, version_ms, 0)",
        **end_and_duration("start_ms", "end_ms", "duration_ms"),
        **{each: measure(each, each) for each in MEASURE_COLUMNS},
        "io_cache_percent": "if(io_cache_percent BETWEEN 0 AND 100, io_cache_percent, NULL)",
    }

"""The store's tables. A change to them needs a step in `migrations.py`."""

from exporter.model.measures import FRACTIONAL_TERMS, TERMS, USER_TERMS
from exporter.model.statement import MEASURES

_WAREHOUSE_KEY = "workspace_id TEXT NOT NULL, warehouse_id TEXT NOT NULL"
_SUMS = ", ".join(f"{term} {'DOUBLE' if term in FRACTIONAL_TERMS else 'BIGINT'}" for term in TERMS)

# `statements` has no key: an index on it would stay in memory and outgrow the rows themselves.
# Ids are random, so compressing them is slow and saves little.
SCHEMA = f"""
    CREATE TABLE statements (
        {_WAREHOUSE_KEY}, statement_id TEXT NOT NULL USING COMPRESSION uncompressed,
        status TEXT NOT NULL, statement_type TEXT, fingerprint UBIGINT, has_text BOOLEAN NOT NULL,
        error_class TEXT, platform_failure BOOLEAN, user_name TEXT, application TEXT, source TEXT,
        workload TEXT, team_tag TEXT, session_id TEXT, dbsql_version TEXT,
        start_ms BIGINT NOT NULL, end_ms BIGINT NOT NULL, version_ms BIGINT NOT NULL,
        {", ".join(f"{name} BIGINT" for name in MEASURES)},
        io_cache_percent DOUBLE, from_result_cache BOOLEAN);

    -- `user_name` is kept only for users whom a team rule names.
    CREATE TABLE rollups (
        {_WAREHOUSE_KEY}, fingerprint UBIGINT, source TEXT, application TEXT, statement_type TEXT,
        workload TEXT, team_tag TEXT, user_name TEXT, dbsql_version TEXT,
        statement_id TEXT, start_ms BIGINT NOT NULL, work_from_ms BIGINT, end_ms BIGINT, {_SUMS},
        latencies STRUCT(bin SMALLINT, runs INTEGER)[]);

    CREATE TABLE user_rollups (
        {_WAREHOUSE_KEY}, user_name TEXT, start_ms BIGINT NOT NULL, end_ms BIGINT NOT NULL,
        {", ".join(f"{term} BIGINT" for term in USER_TERMS)});

    CREATE TABLE patterns (
        fingerprint UBIGINT PRIMARY KEY, grouped_by TEXT NOT NULL, sample TEXT,
        joins_without_reducing BOOLEAN NOT NULL);

    CREATE TABLE cursors (
        feed TEXT, workspace_id TEXT, warehouse_id TEXT, opened_ms BIGINT, start_ms BIGINT,
        end_ms BIGINT, PRIMARY KEY (feed, workspace_id, warehouse_id));

    -- It has a row while the system history is kept as rollups.
    CREATE TABLE pushdown (since_ms BIGINT NOT NULL);

    CREATE TABLE unfinished (workspace_id TEXT, statement_id TEXT, start_ms BIGINT);

    CREATE TABLE counters (
        {_WAREHOUSE_KEY}, series TEXT, label TEXT, total BIGINT,
        PRIMARY KEY (workspace_id, warehouse_id, series, label));

    CREATE TABLE configs (
        {_WAREHOUSE_KEY}, since_ms BIGINT NOT NULL, deleted BOOLEAN NOT NULL,
        observed BOOLEAN NOT NULL, name TEXT, size TEXT, warehouse_type TEXT,
        min_clusters BIGINT, max_clusters BIGINT, auto_stop_minutes BIGINT, team_tag TEXT);

    CREATE TABLE workspaces (workspace_id TEXT NOT NULL, name TEXT NOT NULL);

    CREATE TABLE events ({_WAREHOUSE_KEY}, at_ms BIGINT NOT NULL, clusters BIGINT NOT NULL);

    CREATE TABLE bill (
        {_WAREHOUSE_KEY}, start_ms BIGINT NOT NULL, end_ms BIGINT NOT NULL,
        dbus DECIMAL(24, 12) NOT NULL, cost DECIMAL(38, 20));
"""

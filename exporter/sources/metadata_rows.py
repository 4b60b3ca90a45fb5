"""From the columns of the warehouse, event, billing and price tables to our records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import duckdb
import pyarrow as pa
import structlog

from exporter.model.feed import WarehouseMetadata
from exporter.model.people import without_address
from exporter.model.team_settings import TEAM_KEYS
from exporter.model.units import HOUR_MS
from exporter.model.warehouse import ConfigVersion, WarehouseConfig, WarehouseEvent, WarehouseKey
from exporter.sources import spellings
from exporter.sources.columns import Columns, explained, measured, raw_connection
from exporter.sources.tags import TAG_LIST, tag_columns, team_tag

Rows = duckdb.DuckDBPyRelation

CURRENCY = "USD"
WAREHOUSE_COLUMNS = (
    "workspace_id",
    "warehouse_id",
    "warehouse_name",
    "warehouse_type",
    "warehouse_size",
    "min_clusters",
    "max_clusters",
    "auto_stop_minutes",
    "tags",
    "created_by",
    "change_time",
    "delete_time",
)
EVENT_COLUMNS = ("workspace_id", "warehouse_id", "event_type", "cluster_count", "event_time")
USAGE_COLUMNS = (
    "record_id",
    "workspace_id",
    "sku_name",
    "cloud",
    "usage_start_time",
    "usage_end_time",
    "usage_unit",
    "usage_quantity",
)
WORKSPACE_COLUMNS = ("workspace_id", "workspace_name")
PRICE_COLUMNS = ("sku_name", "cloud", "currency_code", "price_start_time", "price_end_time")
_LIMITS = ("min_clusters", "max_clusters", "auto_stop_minutes")

log = structlog.get_logger()


def metadata_of(
    warehouses: pa.Table | None,
    events: pa.Table | None,
    price_list: pa.Table | None,
    usage: pa.Table | None,
    team_keys: Sequence[str] = TEAM_KEYS,
) -> WarehouseMetadata:
    with raw_connection() as db:
        metadata, prices = WarehouseMetadata(), None
        if warehouses is not None:
            configs = configs_from(db.from_arrow(warehouses), "warehouses", team_keys)
            metadata = replace(metadata, configs=configs)
        if events is not None:
            changes = events_from(db.from_arrow(events), "warehouse events")
            metadata = replace(metadata, events=changes)
        if price_list is not None:
            prices = prices_from(db.from_arrow(price_list), "list prices")
        if usage is not None:
            bill = bill_from(usage_from(db.from_arrow(usage), "billing usage"), prices)
            metadata = replace(metadata, bill=bill)
        return metadata


def configs_from(
    rows: Rows, origin: str, team_keys: Sequence[str] = TEAM_KEYS
) -> list[ConfigVersion]:
    c = Columns(rows, row_name="warehouse_id")
    c.require(origin, "warehouse_id")
    with explained(origin):
        read = rows.select(f"""
            coalesce({c.identifier("workspace_id")}, '') AS workspace_id,
            {c.identifier("warehouse_id")} AS warehouse_id,
            coalesce({c.instant("change_time")}, 0) AS changed_ms,
            {c.instant("delete_time")} AS deleted_ms,
            nfc_normalize({c.text("warehouse_name")}) AS name,
            {c.text("warehouse_size")} AS size, {c.text("warehouse_type")} AS kind,
            {", ".join(f"{measured(c.count(limit))} AS {limit}" for limit in _LIMITS)},
            {Columns(rows, strict=False).json("tags")} AS tags, {c.text("created_by")} AS creator
        """)
        records = _with_team_tags(read, team_keys if c.has("tags") else ())
    versions = []
    for tag, workspace_id, warehouse_id, changed_ms, deleted_ms, *described in records:
        name, size, kind, *limits = described
        if not (warehouse_id and (name or size or kind or changed_ms)):  # Such as a row of totals.
            continue
        key = WarehouseKey(workspace_id, warehouse_id)
        config = WarehouseConfig(name, spellings.size_of(size), spellings.type_of(kind), *limits)
        if (size and not config.size) or (kind and not config.warehouse_type):
            log.warning("a warehouse's size or type is not a known one", warehouse_id=warehouse_id)
        if deleted_ms is None or changed_ms < deleted_ms:
            versions.append(ConfigVersion(key, changed_ms, config, team_tag=tag))
        if deleted_ms is not None:
            versions.append(ConfigVersion(key, max(changed_ms, deleted_ms), config, True, tag))
    return versions


def team_tags_from(warehouses: pa.Table, team_keys: Sequence[str]) -> dict[str, str]:
    """By warehouse id. The columns are `id`, `tags` as JSON, and `creator`."""
    with raw_connection() as db:
        found = _with_team_tags(db.from_arrow(warehouses), team_keys)
    return {warehouse_id: tag for tag, warehouse_id in found if tag}


def _with_team_tags(rows: Rows, team_keys: Sequence[str]) -> list[tuple[Any, ...]]:
    """Each row's team tag, and then its columns other than `tags` and `creator`."""
    listed = rows.select(f"* REPLACE ({TAG_LIST} AS tags)")
    own = [column for column in rows.columns if column not in ("tags", "creator")]
    tagged = listed.select(f"*, {tag_columns('creator', team_keys)}")
    return tagged.select(", ".join((team_tag(team_keys), *own))).fetchall()


def workspace_names_from(rows: Rows, origin: str) -> dict[str, str]:
    c = Columns(rows, row_name="workspace_id")
    for column in WORKSPACE_COLUMNS:
        c.require(origin, column)
    with explained(origin):
        name = without_address(c.text("workspace_name"))
        records = rows.select(f"{c.identifier('workspace_id')}, {name}").fetchall()
    return {workspace_id: name for workspace_id, name in records if workspace_id and name}


def events_from(rows: Rows, origin: str) -> list[WarehouseEvent]:
    c = Columns(rows, row_name="warehouse_id")
    for name in ("warehouse_id", "event_type", "event_time"):
        c.require(origin, name)
    with explained(origin):
        # STOPPING still carries a count of one.
        records = rows.select(f"""
            coalesce({c.identifier("workspace_id")}, ''), {c.identifier("warehouse_id")},
            {c.instant("event_time")},
            CASE WHEN {c.keyword("event_type")} IN ('STARTING', 'STOPPING', 'STOPPED') THEN 0
                ELSE coalesce({measured(c.count("cluster_count"))}, 1) END
        """).fetchall()
    return [
        WarehouseEvent(WarehouseKey(workspace_id, warehouse_id), at_ms, clusters)
        for workspace_id, warehouse_id, at_ms, clusters in records
        if warehouse_id and at_ms
    ]


def prices_from(rows: Rows, origin: str) -> pa.Table:
    c = Columns(rows, row_name="sku_name")
    c.require(origin, "sku_name")
    c.require(origin, "pricing", "pricing_effective_list_default", "pricing_default")
    listed = f"""coalesce({c.field("pricing", "effective_list", "default")},
        {c.field("pricing", "default")})"""
    with explained(origin):
        in_dollars = rows.filter(f"coalesce({c.keyword('currency_code')} = '{CURRENCY}', true)")
        read = in_dollars.select(f"""
            {c.keyword("sku_name")} AS sku, {c.keyword("cloud")} AS cloud, {listed} AS pricing,
            coalesce({c.instant("price_start_time")}, 0) AS from_ms,
            {c.instant("price_end_time")} AS until_ms
        """)
        price = Columns(read).decimal("pricing", "DECIMAL(14, 8)")
        return read.select(f"* EXCLUDE (pricing), {price} AS price").to_arrow_table()


def usage_from(usage: Rows, origin: str) -> pa.Table:
    c = Columns(usage, row_name="record_id")
    c.require(origin, "usage_metadata", "warehouse_id", "usage_metadata_warehouse_id")
    c.require(origin, "usage_start_time")
    c.require(origin, "usage_quantity")
    with explained(origin):
        return usage.select(f"""
            {c.text("record_id")} AS record_id,
            coalesce({c.identifier("workspace_id")}, '') AS workspace_id,
            {c.field("usage_metadata", "warehouse_id")} AS warehouse_id,
            {c.keyword("sku_name")} AS sku, {c.keyword("cloud")} AS cloud,
            {c.keyword("usage_unit")} AS unit, {c.instant("usage_start_time")} AS start_ms,
            {c.instant("usage_end_time")} AS end_ms,
            {c.decimal("usage_quantity", "DECIMAL(24, 12)")} AS dbus
        """).to_arrow_table()


def bill_from(records: pa.Table, prices: pa.Table | None) -> pa.Table:
    """Sums each record of `usage_from` once. A retraction is a record too, and is negative."""
    with duckdb.connect() as db:
        db.register("records", records)
        db.execute(
            """CREATE TABLE prices (
                sku TEXT, cloud TEXT, from_ms BIGINT, until_ms BIGINT, price DECIMAL(14, 8))"""
        )
        if prices is not None:
            db.from_arrow(prices).insert_into("prices")
        bill = db.sql(f"""
            WITH usage AS (
                SELECT workspace_id, warehouse_id, sku, cloud, start_ms,
                    max(coalesce(end_ms, start_ms + {HOUR_MS})) AS end_ms,
                    coalesce(sum(dbus), 0)::DECIMAL(24, 12) AS dbus,
                    count(dbus) = count(*) AS complete
                FROM (
                    FROM records QUALIFY record_id IS NULL OR row_number() OVER (
                        PARTITION BY record_id ORDER BY dbus DESC) = 1)
                WHERE warehouse_id IS NOT NULL AND coalesce(unit = 'DBU', true)
                    AND start_ms IS NOT NULL
                GROUP BY ALL)
            SELECT workspace_id, warehouse_id, start_ms, end_ms, dbus,
                CASE WHEN NOT complete THEN NULL WHEN dbus = 0 THEN 0 ELSE dbus * (
                    SELECT arg_max(price, from_ms) FROM prices p
                    WHERE p.sku = usage.sku AND coalesce(p.cloud = usage.cloud, true)
                        AND from_ms <= start_ms AND coalesce(start_ms < until_ms, true)
                ) END::DECIMAL(38, 20) AS cost
            FROM usage
        """).to_arrow_table()
    if prices is not None and (unknown := bill["cost"].null_count):
        log.warning("some usage has no list price or quantity, so cost is unknown", hours=unknown)
    return bill

"""Seeded history files, in the system table's columns."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import texts

END = "2026-11-16T00:00:00Z"
_SLOTS = {
    "@day": "'2026-10-' || 10 + v % 19",
    "@number": "v::TEXT",
    "@list": "v || repeat(', ' || v % 977, (v % 13)::INT)",
    "@rows": "'(0, NULL, 0.5)' || repeat(', (' || v || ', ''a b'', -1.5)', (v % 60)::INT)",
    "@uuid": "md5(i::TEXT)::UUID::TEXT",
}
_SENDERS = """,
    if(p % 2 = 0, MAP {'team': 'team' || p % 12, 'env': 'prod'}, NULL) AS query_tags,
    {'job_info': {'job_id': if(p % 5 = 1, (p % 400)::TEXT, NULL),
            'job_run_id': if(p % 5 = 1, (i // 50)::TEXT, NULL)},
        'dashboard_id': if(p % 5 = 2, md5((p % 300)::TEXT), NULL),
        'alert_id': NULL::TEXT, 'notebook_id': NULL::TEXT, 'sql_query_id': NULL::TEXT,
        'genie_space_id': NULL::TEXT, 'legacy_dashboard_id': NULL::TEXT} AS query_source
"""
_MORE_TAGS = "map_concat(coalesce(query_tags, MAP {}), MAP {'env': 'prod', 'v': '2'}) AS query_tags"
_SESSION = "md5(executed_by || epoch_ms(start_time) // 1800000)::UUID::TEXT AS session_id"


@dataclass(frozen=True)
class History:
    statements: int = 1_000_000
    patterns: int = 5_000
    warehouses: int = 20
    repeated_share: float = 1 / 3
    extra_columns: int = 0
    """Each adds about 20 bytes to a text of about 600."""
    end: str = END
    first: int = 0
    """Histories that start at other numbers have other statement ids."""
    style: str | None = None
    """One of `texts.STYLES`, with Zipf-distributed patterns. Or else all are alike, and even."""

    def write(self, path: Path) -> Path:
        """In a process of its own, since a child's peak memory starts from its parent's."""
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(self._write, path).result()

    def _write(self, path: Path) -> Path:
        with duckdb.connect() as db:
            db.execute("SET enable_progress_bar = false")
            rows, options = self.rows(), ""
            if self.style:
                templates = texts.templates(self.style, self.patterns)
                db.register(
                    "templates", pa.table({"p": range(self.patterns), "template": templates})
                )
            if path.suffix == ".csv":  # An export holds structs as JSON.
                names = ("compute", "query_tags", "query_source") if self.style else ("compute",)
                structs = ", ".join(f"to_json({name}) AS {name}" for name in names)
                rows = f"SELECT * REPLACE ({structs}) FROM ({rows})"
            elif self.style:
                options = "(COMPRESSION zstd, ROW_GROUP_SIZE 100000)"
            if self.style == "lakehouse":  # In small pages, which the baseline reads faster.
                whole = db.sql(f"SELECT * REPLACE ({_MORE_TAGS}), {_SESSION} FROM ({rows})")
                pq.write_table(whole.to_arrow_table(), path, 100_000, compression="zstd")
            else:
                db.execute(f"COPY ({rows}) TO '{path}' {options}")
        return path

    def rows(self) -> str:
        pattern = f"hash(i, 1) % {self.patterns}"
        if self.style:  # Zipf's law: the nth pattern runs 1/n as often as the first.
            pattern = f"floor(pow({self.patterns + 1}, hash(i, 1) / 2 ** 64))::BIGINT - 1"
        return f"""
            WITH drawn AS (
                SELECT i, {pattern} AS p, (hash(i, 2) >> 2)::BIGINT AS r,
                    CASE WHEN hash(i, 3) % 1000 < {self.repeated_share * 1000}
                        THEN 7 ELSE i END AS v,
                    (hash(i, 4) % 4000 + p % 50 * 300)::BIGINT AS run_ms,
                    (CASE WHEN hash(i, 5) % 20 = 0 THEN hash(i, 6) % 30000 ELSE 0 END)::BIGINT
                        AS wait_ms,
                    TIMESTAMPTZ '{self.end}' - to_milliseconds(
                        (1 + ({self.statements} - i) * 604700000 // {self.statements})::BIGINT
                    ) AS started
                FROM range({self.statements}) t(i))
            SELECT '1001' AS workspace_id,
                md5((i + {self.first})::VARCHAR)::UUID::VARCHAR AS statement_id,
                'user' || r % 300 || '@example.com' AS executed_by,
                CASE WHEN r % 97 = 0 THEN 'FAILED' ELSE 'FINISHED' END AS execution_status,
                {self._text()} AS statement_text,
                coalesce(
                    nullif(upper(regexp_extract(statement_text, '(?i)insert|merge|create')), ''),
                    if(statement_text LIKE 'Listing%', 'OTHER', 'SELECT')) AS statement_type,
                CASE WHEN r % 97 = 0 THEN '[DIVIDE_BY_ZERO] Division by zero' END AS error_message,
                ['Tableau', 'Power BI', 'dbt', 'Databricks SQL Editor'][1 + (p % 4)::INT]
                    AS client_application,
                {{'type': 'WAREHOUSE', 'warehouse_id': 'wh' || p % {self.warehouses}}} AS compute,
                started AS start_time,
                started + to_milliseconds(run_ms + wait_ms + 200) AS end_time,
                end_time AS update_time,
                run_ms + wait_ms + 200 AS total_duration_ms,
                0::BIGINT AS waiting_for_compute_duration_ms,
                wait_ms AS waiting_at_capacity_duration_ms,
                run_ms AS execution_duration_ms, 200::BIGINT AS compilation_duration_ms,
                run_ms * 6 AS total_task_duration_ms, r % 90 AS result_fetch_duration_ms,
                r % 400 AS pruned_files, r % 61 AS read_files, r % 9000000 AS read_rows,
                r % 1000 AS produced_rows, r % 4000000000 AS read_bytes,
                CASE WHEN p % 40 = 0 THEN r % 900000000 ELSE 0 END AS spilled_local_bytes,
                0::BIGINT AS written_bytes, r % 5000000 AS shuffle_read_bytes,
                (r % 101)::TINYINT AS read_io_cache_percent, r % 7 = 0 AS from_result_cache
                {_SENDERS if self.style else ""}
            FROM drawn {"JOIN templates USING (p) ORDER BY i" if self.style else ""}
        """

    def _text(self) -> str:
        if self.style:
            text = "template"
            for slot, value in _SLOTS.items():
                text = f"replace({text}, '{slot}', {value})"
            return text
        padding = "".join(f", o.attribute_{n:05}" for n in range(self.extra_columns))
        return f"""
            CASE WHEN p % 4 = 0 THEN '/* {{"app": "dbt", "node_id": "model.shop.m' || p
                || '", "invocation_id": "' || v || '"}} */ ' ELSE '' END
            || 'SELECT o.customer_id, c.segment, date_trunc(''week'', o.ordered_at) AS week, '
            || 'sum(o.net_amount * 1.19) AS gross, count(DISTINCT o.order_id) AS orders'
            || '{padding}, max(CASE WHEN o.channel = ''web'' THEN o.discount ELSE 0 END) AS d'
            || chr(10) || 'FROM main.sales.orders_' || p || ' o JOIN '
            || CASE WHEN p % 3 = 0 THEN '`main`.`crm`.`customers`' ELSE 'main.crm.customers' END
            || ' c ON o.customer_id = c.customer_id' || chr(10)
            || 'WHERE o.ordered_at >= ''2026-10-' || 10 + v % 19 || ''' AND o.store_id IN ('
            || v || repeat(', ' || v % 977, (v % 6)::INT) || ') AND c.email <> ''c' || v
            || '@example.com'' AND o.status NOT IN (''void'', ''test'') AND o.net_amount > '
            || v % 500 || '.5' || chr(10)
            || 'GROUP BY ALL HAVING count(*) > 2 ORDER BY gross DESC, week LIMIT 1000'
        """


@dataclass(frozen=True)
class Stormy(History):
    """Each day, what reaches a warehouse in the 20 minutes after 02:00 waits for 11 minutes."""

    stormy_warehouses: int = 1000
    """The first so many."""

    def rows(self) -> str:
        stormy = f"""(epoch_ms(start_time) // 60000 % 1440) BETWEEN 120 AND 139
            AND compute.warehouse_id[3:]::INT < {self.stormy_warehouses}"""
        more = f"if({stormy}, 660000, 0)"
        return f"""SELECT * REPLACE (
                waiting_at_capacity_duration_ms + {more} AS waiting_at_capacity_duration_ms,
                total_duration_ms + {more} AS total_duration_ms,
                end_time + to_milliseconds({more}) AS end_time)
            FROM ({super().rows()})"""

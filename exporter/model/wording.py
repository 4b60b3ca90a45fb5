"""Short phrases that insights, pages and the command line share."""

import re
from typing import Protocol

from exporter.model.units import counted
from exporter.model.warehouse import WarehouseConfig
from exporter.model.workload import describe_workload

UNKNOWN = "–"
HOW_TO_GET_SIZES = (
    "Costs and savings need each warehouse's size. With --from, give a folder that also has an "
    "export of system.compute.warehouses, named warehouses.csv or the like."
)
_IS_QUERY = re.compile(r"[\s(]*(?:select|with)\b", re.IGNORECASE)
# Not the FROM of `extract(year FROM d)` or `IS DISTINCT FROM`.
_FROM_TABLE = re.compile(r"(?<!distinct\s)\bfrom\s+[\w.`-]++(?!\s*\))", re.IGNORECASE)
_INITIALS = ("ai", "bi", "in", "udf")
_NAME_OR_MASK = re.compile(
    r"""(?P<kept>`[^`]*`|'[?%_]*'|\b(?:dec|decimal|numeric)\s*\(\s*\d+\s*,\s*0)
    |(?P<string>'[^']*')
    |(?<![\w$])\.?0(?:\.0?)?(?:bd|[dflsy])?(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)


def describe_config(config: WarehouseConfig) -> str:
    least, most, minutes = config.min_clusters, config.max_clusters, config.auto_stop_minutes
    scales = least and most and least < most
    parts = (
        config.size,
        config.warehouse_type and config.warehouse_type.replace("_", "-"),
        most and (f"{least}–{most} clusters" if scales else counted(most, "cluster")),
        minutes is not None and (f"stops after {minutes} min" if minutes else "never stops"),
    )
    return ", ".join(str(part) for part in parts if part) or "configuration not known"


def describe_kind(kind: str) -> str:
    """`select_star` as `Select star`. A flag keeps the name that its metrics have."""
    words = [word.upper() if word in _INITIALS else word for word in kind.split("_")]
    return " ".join(words)[:1].upper() + " ".join(words)[1:]


def with_placeholders(sample: str) -> str:
    """A masked sample is valid SQL, so its `0` and `'1970-01-01'` look real. People see `?`."""
    return _NAME_OR_MASK.sub(lambda m: m["kept"] or ("'?'" if m["string"] else "?"), sample)


class PatternText(Protocol):
    @property
    def sql(self) -> str | None: ...
    @property
    def owner(self) -> str | None: ...
    @property
    def statement_type(self) -> str | None: ...


def describe_pattern(figures: PatternText, width: int) -> str:
    """Its SQL on one line or, when that is redacted, what its statements have in common."""
    if figures.sql is None:
        sender = describe_workload(figures.owner)
        return f"{figures.statement_type or 'Statements'} from {sender} (no text)"
    sql = figures.sql
    line = _line(sql, width)
    # Long select lists look alike, and the table tells them apart.
    if line.endswith("…") and _IS_QUERY.match(sql) and (table := _FROM_TABLE.search(sql)):
        if not _line(sql[: table.end()], width).endswith("…"):
            return line
        start = _line(sql, width // 3)
        return f"{start} {_line(sql[table.start() :], width - len(start) - 1)}"
    return line


def _line(sql: str, width: int) -> str:
    line = " ".join(with_placeholders(sql[: 4 * width]).split())
    is_whole = len(line) <= width and len(sql) <= 4 * width
    return line if is_whole else line[: width - 1] + "…"

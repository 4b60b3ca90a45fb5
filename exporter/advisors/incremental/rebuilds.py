"""Finds the tables that are rebuilt whole, from the patterns that write them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from exporter.advisors.incremental.records import Rebuild
from exporter.advisors.lint.review import SqlFindings
from exporter.features.health.figures import PatternFigures
from exporter.features.health.records import Pattern
from exporter.model.insight import Insight, Remedy, Surface
from exporter.model.names import Name
from exporter.model.units import counted, format_bytes, format_dollars
from exporter.sql.writes import Effect, is_told_by, write_of

MAX_REBUILDS = 100
_NEVER_REBUILD = ("SELECT", "MERGE", "UPDATE", "COPY", "OPTIMIZE", "ANALYZE", "ALTER", "REFRESH")
"""Their SQL is not read, since reading it may first have to mask it."""

Writers = Mapping[Effect, Sequence[PatternFigures]]


def find_rebuilds(patterns: Iterable[Pattern], min_runs: int) -> list[Rebuild]:
    """The costliest first."""
    by_table: dict[tuple[str, str], dict[Effect, list[PatternFigures]]] = {}
    for figures in (p.figures for p in patterns if p.figures.statement_type not in _NEVER_REBUILD):
        for table, effect in _effects(figures):
            writers = by_table.setdefault((figures.key.workspace_id, table), defaultdict(list))
            writers[effect].append(figures)
    found = [
        rebuild
        for (_, table), writers in by_table.items()
        if (rebuild := _rebuild(table, writers)) and rebuild.runs >= min_runs
    ]
    found.sort(key=lambda r: (-(r.cost or 0), -r.written_bytes, -r.runs, r.table))
    return found[:MAX_REBUILDS]


def with_sources(rebuild: Rebuild, review: SqlFindings | None) -> Rebuild:
    reads = review.usage.reads if review and review.usage else ()
    return replace(rebuild, sources=tuple(str(Name(use.name)) for use in reads))


def rebuild_insight(rebuild: Rebuild) -> Insight:
    sources = f" from {', '.join(rebuild.sources[:5])}" if rebuild.sources else ""
    written = f", and wrote {format_bytes(rebuild.written_bytes)}" if rebuild.written_bytes else ""
    cost = "" if rebuild.cost is None else f" That cost {format_dollars(rebuild.cost)}."
    return Insight(
        "full_refresh",
        Surface.QUERY,
        Remedy.REWRITE,
        f"{rebuild.table} was rebuilt whole{sources} by {rebuild.method}. "
        f"It ran {counted(rebuild.runs, 'time')}{written}.{cost}",
        "Load only the rows that changed. `dbsql-exporter incremental` on a source table "
        "picks a strategy, and writes the SQL and the dbt model.",
        rebuild.key,
        rebuild.fingerprint,
        rebuild.table,
    )


def _effects(figures: PatternFigures) -> Iterator[tuple[str, Effect]]:
    if figures.fingerprint in figures.samples:
        # Masking a whole statement is slow.
        opening = figures.samples.opening(figures.fingerprint)
        if write := write_of(opening if is_told_by(opening) else figures.sql or ""):
            yield str(Name(write.table)), write.effect
        return
    kind, _, model = (figures.owner or "").partition(":")
    # An incremental model spends its time in MERGE or INSERT, and a view writes nothing.
    if kind == "dbt_model" and figures.writes and figures.statement_type in ("CREATE", "REPLACE"):
        yield model, Effect.REPLACES


def _rebuild(table: str, writers: Writers) -> Rebuild | None:
    whole = [*writers[Effect.REPLACES], *writers[Effect.OVERWRITES]]
    runs, method = _runs(whole), Effect.REPLACES if writers[Effect.REPLACES] else Effect.OVERWRITES
    emptied, fills = _runs(writers[Effect.EMPTIES]), writers[Effect.FILLS]
    # Many inserts for each emptying are a staging table's batches, not a rebuild.
    refills = [fill for fill in fills if _runs([fill]) <= 2 * emptied]
    refilled = min(emptied, _runs(refills))
    if not (runs or refilled):
        return None
    working = whole + (refills if refilled else [])
    main = max(working, key=lambda figures: (figures.written_bytes, figures.total_ms))
    costs = [figures.cost for figures in working if figures.cost is not None]
    return Rebuild(
        table,
        method.value if runs >= refilled else "emptying and refilling it",
        *main.identity,
        runs=runs + refilled,
        written_bytes=sum(figures.written_bytes for figures in working),
        cost=sum(costs) if costs else None,
    )


def _runs(patterns: Iterable[PatternFigures]) -> int:
    """Without text, a pattern also holds the small statements around the one that writes."""
    return sum(p.count - p.failed if p.fingerprint in p.samples else p.writes for p in patterns)

"""Clustering keys, chosen from the filters of the whole workload and weighted by their cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from exporter.advisors.tables import commands
from exporter.advisors.tables.skipping import (
    collect_statistics,
    skippable_paths,
    without_statistics,
)
from exporter.advisors.tables.workload import (
    Read,
    TableFinding,
    TableReads,
    TableUsage,
    finding,
    weight_of,
)
from exporter.model.table import ColumnPath
from exporter.model.units import counted, format_bytes


def unclustered_tables(workload: TableUsage) -> Iterator[TableFinding]:
    for work in workload.tables:
        table, filters = work.table, _Filters(work)
        if table.clustering or table.automatic_clustering or work.is_over_partitioned:
            continue
        if unserved := filters.unserved():
            if table.partitions:
                layout = f"is partitioned by {commands.shown(table, filters.layout)}"
            elif table.type:
                layout = "shows no clustering keys"
            else:
                layout = "has an unknown layout"
            fix = "Cluster it by those columns."
            if not table.type:
                fix = "If it is a Delta table with no such keys yet, cluster it by those columns."
            yield _advice(filters, f"{table.label} {layout}. {_evidence(filters, unserved)}", fix)


def missed_keys(workload: TableUsage) -> Iterator[TableFinding]:
    for work in workload.tables:
        table, filters = work.table, _Filters(work)
        if table.clustering and not table.automatic_clustering and (unserved := filters.unserved()):
            layout = f"{table.label} is clustered by {commands.shown(table, table.clustering)}."
            fix = "Change its keys, unless jobs outside these warehouses rely on the old ones."
            yield _advice(filters, f"{layout} {_evidence(filters, unserved)}", fix)


def over_partitioned_tables(workload: TableUsage) -> Iterator[TableFinding]:
    for work in (each for each in workload.tables if each.is_over_partitioned):
        table, filters = work.table, _Filters(work)
        yield _advice(
            filters,
            f"{table.label} is partitioned by {commands.shown(table, filters.layout)}, and holds "
            f"{format_bytes(table.size_bytes or 0)} in {table.files:,} files of "
            f"{format_bytes(table.average_file_bytes or 0)} on average.",
            "Replace the partitions with clustering: OPTIMIZE cannot merge files across them.",
        )


class _Filters:
    """How the reads of one table filter it."""

    def __init__(self, work: TableReads) -> None:
        table = work.table
        self.work = work
        self.layout = table.clustering or tuple((name,) for name in table.partitions or ())
        self._reads = [(r, paths) for r in work.reads if (paths := self._paths(r))]
        self._total = weight_of(read for read, _ in self._reads)
        self.shares: dict[ColumnPath, float] = defaultdict(float)
        for read, paths in self._reads:
            for path in paths:
                self.shares[path] += self.percent([read])
        self.keys = self._best_keys()

    def percent(self, reads: Sequence[Read]) -> float:
        return 100 * weight_of(reads) / self._total if self._total else 0

    def unserved(self) -> list[Read]:
        """The reads that skip few files and that new keys would serve, if they are worth it."""
        if not (self.work.is_large and commands.has_delta_layout(self.work.table)):
            return []
        reads = [
            read
            for read, paths in self._reads
            if self.work.prunes_badly(read)
            and paths.isdisjoint(self.layout)
            and not paths.isdisjoint(self.keys)
        ]
        return reads if self.percent(reads) >= self.work.settings.key_share_percent else []

    def _paths(self, read: Read) -> set[ColumnPath]:
        """The columns that a read can skip files by. A join column counts only if it is a key."""
        joined = {(name,) for name in read.use.join_columns}.intersection(self.layout)
        return joined.union(skippable_paths(self.work.table, read.use))

    def _best_keys(self) -> list[ColumnPath]:
        """The keys to advise. A current key stays while it is used, as it keeps reads cheap."""
        limits = self.work.settings
        ranked = sorted(self.shares, key=lambda p: (-self.shares[p], p not in self.layout, p))
        worthy = (
            p for p in ranked if p in self.layout or self.shares[p] >= limits.key_share_percent
        )
        return list(worthy)[: limits.max_clustering_keys]


def _evidence(filters: _Filters, unserved: Sequence[Read]) -> str:
    table = filters.work.table
    most = max(read.figures.pruning_percent or 0 for read in unserved)
    skipped = f"at most {most:.0f}% of files" if most >= 1 else "hardly any files"
    shares = (f"{commands.shown(table, [key])} {filters.shares[key]:.0f}%" for key in filters.keys)
    return (
        f"{filters.percent(unserved):.0f}% of the cost of its filtered reads comes from "
        f"{counted(len(unserved), 'pattern')} for which {skipped} are skipped. "
        f"Filtered columns, by share of that cost: {', '.join(shares)}."
    )


def _advice(filters: _Filters, evidence: str, fix: str) -> TableFinding:
    table = filters.work.table
    keys = filters.keys or filters.layout[: filters.work.settings.max_clustering_keys]
    clause = f"CLUSTER BY ({commands.quoted(table, keys)})"
    if not commands.has_delta_layout(table):
        fix += " That takes a Delta table, so convert it first."
    elif filters.work.rebuilt or not commands.is_alterable(table):
        fix += f" Put {clause} in the statement that creates it."
    # Delta refuses a key that has no statistics.
    lacking = without_statistics(table, keys)
    replacing = "REPLACE PARTITIONED BY WITH " if table.partitions else ""
    command = commands.script(
        table,
        *(collect_statistics(table, lacking) if lacking else ()),
        f"ALTER TABLE {table.sql} {replacing}{clause}",
        f"OPTIMIZE {table.sql} FULL",
    )
    return finding(evidence, fix, table=table, command=command)

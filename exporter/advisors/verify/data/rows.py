"""Adds the rows of a witness to a database, and repeats rows to make it larger."""

from random import Random
from typing import Any

from exporter.advisors.verify.data.demands import Cell
from exporter.advisors.verify.data.draws import Draws
from exporter.advisors.verify.data.layout import Database, Layouts, Record, key_of
from exporter.advisors.verify.data.pools import Pools, connect
from exporter.advisors.verify.data.values import distinct_value
from exporter.advisors.verify.data.witness import Group, Witness


class RowWriter:
    def __init__(self, layouts: Layouts, pools: Pools, draws: Draws, random: Random) -> None:
        self._layouts, self._pools, self._draws, self._random = layouts, pools, draws, random
        self._keyed = {
            (label, name) for label, table in layouts.items() for key in table.keys for name in key
        }

    def add(self, witness: Witness, database: Database, copies: int) -> None:
        cells = {
            slot: [Cell(slot, table, name) for name in self._layouts[table].types]
            for slot, table in witness.slots.items()
        }
        linked = connect(witness.links)
        groups = {cell: linked.get(cell, (cell,)) for own in cells.values() for cell in own}
        chosen: dict[Group, Any] = {}

        def row_in(slot: int) -> Record:
            return {c.column: self._pools.fit(c[1:], chosen[groups[c]]) for c in cells[slot]}

        def follow() -> None:
            for link in (f for f in witness.follows if {f.source, f.target} <= groups.keys()):
                if (value := self._pools.follower(link, chosen[groups[link.source]])) is not None:
                    chosen[groups[link.target]] = value

        chosen |= {
            group: self._draws.choose(group, witness) for group in dict.fromkeys(groups.values())
        }
        follow()
        for slot, table in witness.slots.items():
            if not self._is_free(row_in(slot), table, database) and self._random.random() < 0.7:
                for cell in (c for c in cells[slot] if c[1:] in self._keyed and c not in linked):
                    chosen[groups[cell]] = self._draws.fresh(groups[cell], witness)
            database[table].append(row_in(slot))
        if copies and cells:
            varied, slots = self._what_varies(cells, groups)
            for _ in range(copies):
                chosen |= {group: self._draws.fresh(group, witness) for group in varied}
                follow()
                for slot in slots:
                    database[witness.slots[slot]].append(row_in(slot))

    def clone_groups(self, database: Database, times: int) -> None:
        """Repeats rows under new values of some columns, which makes more groups of one size."""
        domains = self._pools.domains
        renamed = set(domains[self._random.choice(list(domains))]) if domains else set()
        for _ in self._layouts:  # A repeated row needs a new key, and so do the rows that use it.
            for label in sorted({label for label, _ in renamed}):
                for key in self._layouts[label].keys:
                    if renamed.isdisjoint((label, name) for name in key):
                        renamed.update(domains[label, key[0]])
        originals = {label: list(database[label]) for label, _ in sorted(renamed)}
        for _ in range(times):
            serials: dict[Any, int] = {}
            for label, rows in originals.items():
                for row in map(dict, rows):
                    for name in (name for name in row if (label, name) in renamed):
                        serial = serials.setdefault(
                            row[name], self._draws.serial + len(serials) + 1
                        )
                        row[name] = distinct_value(serial, self._pools.types[label, name])
                    database[label].append(row)
            self._draws.serial += len(serials)

    def _what_varies(
        self, cells: dict[int, list[Cell]], groups: dict[Cell, Group]
    ) -> tuple[list[Group], list[int]]:
        """The values that change from copy to copy, and the rows that are therefore repeated."""
        rate = self._random.choice((0, 0.2, 0.5, 1))
        varied = [group for group in dict.fromkeys(groups.values()) if self._random.random() < rate]
        if groups and self._random.random() < 0.3:  # All but one value stay the same.
            varied = [self._random.choice(list(groups.values()))]
        first = self._random.choice(list(cells))
        while True:
            slots = sorted({first, *(c.slot for group in varied for c in group)} & cells.keys())
            # A join of two repeated rows on a value that stays the same would multiply them.
            more = [g for g in groups.values() if len({c.slot for c in g}.intersection(slots)) > 1]
            for slot in slots:
                for key in self._layouts[cells[slot][0].table].keys if cells[slot] else ():
                    own = [groups[cell] for cell in cells[slot] if cell.column in key]
                    more += [min(own, key=len)] if set(varied).isdisjoint(own) else []
            if set(more) <= set(varied):
                return varied, slots
            varied = list(dict.fromkeys(varied + more))

    def _is_free(self, row: Record, table: str, database: Database) -> bool:
        return not any(
            key_of(row, key) == key_of(other, key)
            for key in self._layouts[table].keys
            for other in database[table]
        )

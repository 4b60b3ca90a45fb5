"""One way through a query's demands: the rows that it needs, and what their cells must meet."""

from collections import defaultdict
from dataclasses import dataclass, field
from random import Random
from typing import Any

from exporter.advisors.verify.data.demands import (
    All,
    Cell,
    CellTest,
    Demand,
    Either,
    Exists,
    Follows,
    Not,
    Present,
    Same,
)
from exporter.advisors.verify.data.layout import Layouts
from exporter.advisors.verify.data.pools import ColumnKey, WantedTruth, connect

Group = tuple[Cell, ...]
"""Cells that have to hold the same value."""


@dataclass
class Witness:
    random: Random
    slots: dict[int, str] = field(default_factory=dict)
    links: list[Group] = field(default_factory=list)
    follows: list[Follows] = field(default_factory=list)
    wants: dict[Cell, list[WantedTruth]] = field(default_factory=lambda: defaultdict(list))

    def walk(self, demand: Demand, wanted: bool, miss_rate: float) -> None:
        chance = self.random.random
        match demand:
            case All(parts) if wanted or len(parts) < 2:
                for part in parts:
                    self.walk(part, wanted, miss_rate)
            case All(parts):
                culprit = self.random.choice(parts)
                for part in parts:
                    if part is culprit or chance() < 0.4:
                        self.walk(part, part is not culprit and chance() < 0.5, miss_rate)
            case Not(part):
                self.walk(part, not wanted, miss_rate)
            case Either(part) if chance() < 0.7:
                self.walk(part, chance() < 0.6, miss_rate)
            case Exists(part):
                met = wanted != (chance() < max(miss_rate, 0.1))
                if met or chance() < 0.4:
                    self.walk(part, True, miss_rate if met else 0.4)
            case Follows() if chance() < 0.3:
                self.walk(demand.roughly, wanted, miss_rate)
            case Present() | Same() | CellTest() | Follows():
                self._note(demand, wanted != (chance() < miss_rate))

    def _note(self, demand: Present | Same | CellTest | Follows, wanted: bool) -> None:
        if isinstance(demand, Present):
            self.slots[demand.slot] = demand.table
        elif isinstance(demand, CellTest):
            self.wants[demand.cell].append((demand, wanted))
        elif wanted and isinstance(demand, Follows):
            self.follows.append(demand)
        elif wanted and isinstance(demand, Same):
            self.links.append(demand.cells)

    def share_rows(self, layouts: Layouts) -> None:
        """Lets one row serve several mentions of a table, as a lookup that must be unique needs."""
        tables = [table for table in layouts if self.random.random() < 0.6]
        first: dict[tuple[Any, ...], int] = {}
        linked = connect(self.links)
        for slot, table in list(self.slots.items()):
            cells = [Cell(slot, table, name) for name in layouts[table].types]
            wants = (self.needs(linked.get(cell, (cell,)))[1] for cell in cells)
            needs = (frozenset((test.condition, truth) for test, truth in own) for own in wants)
            if table in tables and (other := first.setdefault((table, *needs), slot)) != slot:
                self.links += [(cell._replace(slot=other), cell) for cell in cells]
                del self.slots[slot]

    def needs(self, group: Group) -> tuple[tuple[ColumnKey, ...], tuple[WantedTruth, ...]]:
        wants = self.wants
        return (
            tuple([cell[1:] for cell in group]),
            tuple([want for cell in group if cell in wants for want in wants[cell]]),
        )

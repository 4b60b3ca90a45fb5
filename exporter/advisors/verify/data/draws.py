"""Draws the values of one database."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, cycle
from random import Random
from typing import Any

from exporter.advisors.verify.data.layout import Database, Layouts
from exporter.advisors.verify.data.pools import ColumnKey, Pools, WantedTruth
from exporter.advisors.verify.data.values import distinct_value
from exporter.advisors.verify.data.witness import Group, Witness
from exporter.advisors.verify.families import TIMES, family_of


class Draws:
    def __init__(self, layouts: Layouts, pools: Pools, random: Random) -> None:
        self._layouts, self._pools, self._random = layouts, pools, random
        self.begin()

    def begin(self) -> None:
        """Draws new rates for a database, so that some have many NULLs and some many ties."""
        self._null_rate = self._random.choice((0, 0, 0.08, 0.25))
        self._repeat_rate = self._random.choice((0.2, 0.5, 0.5, 0.8))
        rates = (self._repeat_rate, *self._random.choice(((), (0, 1))))
        self._repeat_rates: dict[Group, float] = defaultdict(lambda: self._random.choice(rates))
        self._seen: dict[ColumnKey, list[Any]] = defaultdict(list)
        self._earlier: dict[tuple[Group, tuple[WantedTruth, ...]], Any] = {}
        self._turns: dict[tuple[Group, tuple[WantedTruth, ...]], Iterator[Any]] = {}
        self._days_apart = self._random.choice((1, 1, 31))
        self.serial = 10

    def remember(self, database: Database) -> None:
        for label, rows in database.items():
            for name, value in (item for row in rows[:4] for item in row.items()):
                if value is not None:
                    self._seen[label, name].append(value)

    def choose(self, group: Group, witness: Witness) -> Any:
        """Often what the same cell held in the last witness, so that witnesses share groups."""
        places, wants = witness.needs(group)
        key = (group, wants)
        if key not in self._earlier or self._random.random() > self._repeat_rates[group]:
            self._earlier[key] = self.draw(places, wants)
        return self._earlier[key]

    def fresh(self, group: Group, witness: Witness) -> Any:
        places, wants = witness.needs(group)
        if wants:  # In turn, so that as many as possible differ.
            if (group, wants) not in self._turns:
                allowed = [value for alike in self._pools.classes(places, wants) for value in alike]
                self._turns[group, wants] = cycle(self._random.sample(allowed, len(allowed)))
            return next(self._turns[group, wants])
        self.serial += 1
        datatype, serial = self._pools.types[places[0]], self.serial
        if family_of(datatype) in TIMES:  # Day after day, or month after month.
            serial = next(self._turns.setdefault((group, ()), count(serial, self._days_apart)))
        return distinct_value(serial, datatype)

    def draw(self, places: tuple[ColumnKey, ...], wants: tuple[WantedTruth, ...] = ()) -> Any:
        chance = self._random.random
        null_rate = self._null_rate
        if wants:
            null_rate = 0.7 if self._pools.wants_null(wants) else null_rate / 3
        if chance() < null_rate and not any(c in self._layouts[t].required for t, c in places):
            return None
        if not wants and len(places) == 1 and chance() < self._repeat_rate / 2:
            # A value from a column that this one is compared with.
            other = self._random.choice(self._pools.domains[places[0]])
            if self._seen[other]:
                return self._pools.fit(places[0], self._random.choice(self._seen[other]))
        value = self.pick(places, wants)
        self._seen[places[0]].append(value)
        return value

    def pick(self, places: tuple[ColumnKey, ...], wants: tuple[WantedTruth, ...]) -> Any:
        """Each class is as likely as the next, and within one the plainer values are likelier."""
        alike = self._random.choice(self._pools.classes(places, wants))
        return alike[int(len(alike) * self._random.random() ** 1.5)]

"""Changes a few rows or values of a database, and then restores its constraints."""

from decimal import Decimal
from random import Random

from exporter.advisors.verify.data.draws import Draws
from exporter.advisors.verify.data.layout import (
    Database,
    Layouts,
    Record,
    conform,
    key_of,
    unmatched,
)
from exporter.advisors.verify.data.pools import ColumnKey, Pools
from exporter.advisors.verify.data.values import fitted, shifted
from exporter.advisors.verify.families import NUMBERS, family_of

# A twin is a copy with one value changed. A split is a twin that leaves the column's sum as it was.
# A swap is a copy with two values exchanged, and a recut is two rows whose values join to one text.
_CHANGES = ("drop", "empty", "null", "null", "set", "set", "copy", "twin", "split", "swap", "recut")


class Mutator:
    def __init__(
        self,
        layouts: Layouts,
        pools: Pools,
        draws: Draws,
        random: Random,
        suspects: list[ColumnKey],
    ) -> None:
        """The `suspects` are changed more often than other columns."""
        self._layouts, self._pools, self._draws, self._random = layouts, pools, draws, random
        self._suspects = suspects

    def mutated(self, database: Database, changes: int) -> Database:
        filled = [label for label, rows in database.items() if rows]
        for label in self._random.choices(filled, k=changes) if filled else ():
            name = self._random.choice(list(self._layouts[label].types) or [""])
            place = (label, name)
            if self._suspects and self._random.random() < 0.4:
                place = self._random.choice(self._suspects)
            if database[place[0]]:
                self._change(*place, database[place[0]])
        if self._pools.offsets and self._random.random() < 0.5:
            self._shift(self._random.choice(list(self._pools.offsets)), database)
        for label, layout in (*self._layouts.items(), *self._layouts.items()):
            self._random.shuffle(database[label])
            for child, reference in unmatched(label, database, layout):
                names = self._layouts[reference.parent].types
                parent = {name: self._draws.draw(((reference.parent, name),)) for name in names}
                key = zip(reference.parent_columns, key_of(child, reference.columns), strict=True)
                parent |= {name: self._pools.fit((reference.parent, name), v) for name, v in key}
                database[reference.parent].append(parent)
        return conform(database, self._layouts)

    def _shift(self, place: ColumnKey, database: Database) -> None:
        """Puts one cell at a distance from another that a comparison tests."""
        choose, rows = self._random.choice, database[place[0]]
        others = [
            row[name] for label, name in self._pools.domains[place] for row in database[label]
        ]
        if rows:
            offset = choose(self._pools.offsets[place]) * choose((1, -1))
            value = shifted(choose(others), offset, self._pools.types[place])
            position = self._random.randrange(len(rows))
            if value is not None:
                rows[position] = rows[position] | {place[1]: value}

    def _change(self, label: str, name: str, rows: list[Record]) -> None:
        layout = self._layouts[label]
        position = self._random.randrange(len(rows))
        kind = self._random.choice(_CHANGES)
        if kind in ("drop", "empty"):
            del rows[slice(None) if kind == "empty" else position]
            return
        row = dict(rows[position])
        if name and kind in ("swap", "recut"):
            other = self._random.choice([n for n in row if layout.types[n] == layout.types[name]])
            if kind == "recut" and len(ones := fitted((1, 11), layout.types[name])) == 2:
                row |= {name: ones[0], other: ones[1]}
            if row[name] is None or row[other] is None:
                return
            rows[position], row = row, row | {name: row[other], other: row[name]}
        elif name and kind != "copy":
            nullable = kind == "null" and name not in layout.required
            row[name] = None if nullable else self._draws.draw(((label, name),))
        if kind == "split" and family_of(layout.types.get(name)) in NUMBERS and row[name]:
            rest = shifted(rows[position][name], -Decimal(str(row[name])), layout.types[name])
            rows[position] = rows[position] | {name: row[name] if rest is None else rest}
        if kind in ("copy", "twin", "split", "swap", "recut"):
            for key in (k for k in layout.keys if key_of(row, k) == key_of(rows[position], k)):
                part = self._random.choice(key)
                row[part] = self._draws.pick(((label, part),), ())
            rows.append(row)
        else:
            rows[position] = row

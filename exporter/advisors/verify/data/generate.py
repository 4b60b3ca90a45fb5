"""Makes small databases on which a query's conditions are met, or just missed.

Random rows almost never get through four joins and six filters. So a database is built from a few
witnesses: sets of rows chosen to meet a query's demands, except a few missed on purpose.
"""

from collections import Counter
from collections.abc import Sequence
from random import Random

from exporter.advisors.verify.data.boundaries import Bisection, bisection
from exporter.advisors.verify.data.demands import Demands, cells_in
from exporter.advisors.verify.data.draws import Draws
from exporter.advisors.verify.data.layout import Database, Layouts, size
from exporter.advisors.verify.data.mutation import Mutator
from exporter.advisors.verify.data.pools import ColumnKey, Pools
from exporter.advisors.verify.data.rows import RowWriter
from exporter.advisors.verify.data.witness import Witness

MAX_COPIES = 250
MAX_LARGE_COPIES = 2500
_USUAL_COPIES = 12
_SUSPECT_WEIGHT = 8
_MAX_CLONED_ROWS = 40
_MAX_JOINED_ROWS = 20_000  # Witnesses that share keys multiply in a join.


class Generator:
    def __init__(self, demands: Sequence[Demands], layouts: Layouts, pools: Pools) -> None:
        self._demands = demands
        self._layouts = layouts
        self._pools = pools
        self._random = Random(0)
        first, second = demands
        changed = [*(first.sizes ^ second.sizes)] * 2  # These are tried more often.
        self._sizes = sorted(
            n for n in (*first.sizes | second.sizes | {2}, *changed) if n < MAX_COPIES
        )
        sizes = first.counts | second.counts | (first.sizes ^ second.sizes)
        self.large_sizes = sorted(n for n in sizes if n >= MAX_COPIES)
        """Counts and changed row limits that only a large database reaches."""
        suspects = _columns_used_differently(first, second)
        self._steered = [
            place
            for place in sorted(first.computed | second.computed)
            for _ in range(_SUSPECT_WEIGHT if place in suspects else 1)
        ]
        self._draws = Draws(layouts, pools, self._random)
        self._rows = RowWriter(layouts, pools, self._draws, self._random)
        self._mutator = Mutator(layouts, pools, self._draws, self._random, suspects)

    def fresh(self, max_copies: int = MAX_COPIES) -> Database:
        database = self._built(min(self._copies(), max_copies))
        if self._random.random() < 0.15 and 0 < size(database) <= _MAX_CLONED_ROWS:
            self._rows.clone_groups(database, min(self._copies() or 1, max_copies, _USUAL_COPIES))
        return self._mutator.mutated(database, self._random.choice((0, 0, 0, 1, 1, 2, 3)))

    def large(self, rows: int) -> Database:
        """A database with about this many copies of one witness."""
        return self._mutator.mutated(self._built(self._about(rows)), 0)

    def variant_of(self, database: Database) -> Database:
        self._draws.begin()
        self._draws.remember(database)
        changes = self._random.choice((1, 2, 2, 3, 4))
        return self._mutator.mutated(
            {label: list(rows) for label, rows in database.items()}, changes
        )

    def bisections(self, parents: Sequence[Database], number: int) -> list[Bisection]:
        choose = self._random.choice
        return [
            bisection(
                choose(parents), choose(self._steered), self._layouts, self._pools, self._random
            )
            for _ in range(number if parents and self._steered else 0)
        ]

    def _built(self, copies: int) -> Database:
        random = self._random
        self._draws.begin()
        database: Database = {label: [] for label in self._layouts}
        demands = random.choice(self._demands)
        shares_rows = random.random() < 0.4
        for turn in range(random.choice((1, 1, 2) if copies else (1, 2, 2, 3, 3, 4, 6, 9))):
            witness = Witness(random)
            misses = random.choice((0, 0, 1, 2) if turn else (0, 0, 0, 1))
            witness.walk(demands.root, True, misses / (demands.conditions + 2))
            if turn > 1 and (turn + 1) ** len(witness.slots) > _MAX_JOINED_ROWS:
                break
            if shares_rows:
                witness.share_rows(self._layouts)
            self._rows.add(witness, database, 0 if turn else copies)
        return database

    def _copies(self) -> int:
        rows = self._random.choice(self._sizes)
        if self._random.random() > 0.35 * (_USUAL_COPIES / max(rows, _USUAL_COPIES)) ** 0.6:
            return 0
        return max(self._about(rows), 0)

    def _about(self, rows: int) -> int:
        return rows + self._random.choice((-2, -1, -1, 0, 0, 1))


def _columns_used_differently(first: Demands, second: Demands) -> list[ColumnKey]:
    """Those in an expression that one query has more often. A difference is likeliest there."""
    ours, theirs = (
        Counter((term.sql(), cell[1:]) for term in demands.terms for cell in cells_in(term))
        for demands in (first, second)
    )
    return sorted({place for _, place in (ours - theirs) + (theirs - ours)})

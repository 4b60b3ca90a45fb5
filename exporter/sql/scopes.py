"""Which table each column belongs to, as far as the text tells without a schema.

sqlglot's own scopes recurse, mind the case of names and leave out the target of a write.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from exporter.model.table import TableName
from exporter.sql import syntax


@dataclass(eq=False)
class Source:
    """One item of a FROM clause, or the target of a write."""

    node: exp.Expr
    name: str
    join: exp.Join | None = None
    table: TableName | None = None
    """Set for a table or view in the catalog."""
    query: exp.Expr | None = None
    """Set for a subquery or CTE."""
    blocks: list["Block"] = field(default_factory=list)
    """The branches of `query`."""
    renamed: list[str] = field(default_factory=list)
    """From an alias such as `t (a, b)`."""

    @property
    def is_stored(self) -> bool:
        """Whether it reads a table by name, path or parameter."""
        if not isinstance(self.node, exp.Table) or self.query:
            return False
        return not isinstance(self.node.this, exp.Func) or is_identifier_clause(self.node.this)

    def has_rows_of(self, other: "Source") -> bool:
        """Whether both name the same table or CTE."""
        if self.query:
            return self.query is other.query
        return self.table == other.table if self.table else self is other

    @property
    def is_pivoted(self) -> bool:
        return bool(self.node.args.get("pivots"))

    @property
    def outputs(self) -> list[str] | None:
        """The names of its columns, if the text gives them all."""
        if self.is_pivoted:
            return None
        if self.renamed or not self.blocks:
            return self.renamed or None
        return None if self.blocks[0].stars else self.blocks[0].output_names


class Reference(NamedTuple):
    source: Source
    path: tuple[str, ...]
    """The column's name, then those of any struct fields."""
    block: "Block"
    """The block that has the source, which is an outer one for a correlated column."""


@dataclass(eq=False)
class Block:
    """One SELECT, UPDATE, DELETE or MERGE, without the queries inside it."""

    node: exp.Expr
    around: "Block | None"
    """The block that it is written inside."""
    outer: "Block | None"
    """The nearest block whose columns it can also see."""
    sources: list[Source] = field(default_factory=list)
    joins: list[exp.Join] = field(default_factory=list)
    nodes: list[exp.Expr] = field(default_factory=list)

    @property
    def inputs(self) -> Iterator["Block"]:
        return (block for source in self.sources for block in source.blocks)

    @property
    def projections(self) -> list[exp.Expr]:
        return self.node.expressions if isinstance(self.node, exp.Select) else []

    @property
    def is_distinct(self) -> bool:
        return bool(self.node.args.get("distinct"))

    @cached_property
    def stars(self) -> list[exp.Expr]:
        return [projection for projection in self.projections if syntax.is_star(projection)]

    @cached_property
    def output_names(self) -> list[str]:
        return [projection.output_name.lower() for projection in self.projections]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.output_names)}

    @cached_property
    def aggregates(self) -> bool:
        return bool(self.node.args.get("group")) or any(map(syntax.is_aggregate, self.nodes))

    @cached_property
    def conditions(self) -> list[tuple[exp.Expr, exp.Join | None]]:
        """The terms that AND joins in WHERE and in each ON, with the join that they stand in."""
        clauses: list[tuple[exp.Expr | None, exp.Join | None]] = [
            *((syntax.condition(join, "on"), join) for join in self.joins),
            *((syntax.condition(self.node, clause), None) for clause in ("on", "where")),
        ]
        return [(term, join) for whole, join in clauses for term in syntax.operands(whole, exp.And)]

    @cached_property
    def filters(self) -> list[exp.Expr]:
        """The conditions that drop rows. One in ON drops none from a side that is preserved."""
        return [term for term, join in self.conditions if not (join and self._spares(term, join))]

    @cached_property
    def by_name(self) -> dict[str, Source]:
        """Also by `schema.table`, which tells tables of one name apart."""
        unaliased = (source for source in self.sources if not source.node.alias)
        qualified = {".".join(s.table[-2:]): s for s in unaliased if s.table}
        return qualified | {source.name: source for source in self.sources}

    def starred(self, star: exp.Expr) -> list[Source]:
        """The sources that `*` or `t.*` stands for."""
        if isinstance(star, exp.Column):
            named = self.by_name.get(star.table.lower())
            return [named] if named else []
        return self._visible

    def resolve(self, column: exp.Column) -> Reference | None:
        """None when the column could belong to more than one source."""
        path = syntax.path_of(column)
        for block in self._outwards() if len(path) > 1 else ():
            for index, qualifier in enumerate(path[:-1]):
                with_schema = ".".join(path[max(index - 1, 0) : index + 1])
                if source := block.by_name.get(with_schema) or block.by_name.get(qualifier):
                    return Reference(source, path[index + 1 :], block)
        for block in self._outwards():
            if owners := block.owners(path[0]):
                return Reference(owners[0], path, block) if len(owners) == 1 else None
        return None

    def owners(self, name: str) -> list[Source]:
        """The sources that are known to have this column, or else those that might."""
        return self._by_output.get(name) or self._by_output.get(None, [])

    def _spares(self, term: exp.Expr, join: exp.Join) -> bool:
        side = join.side or ("LEFT" if join.kind == "ANTI" else "")
        if side not in ("LEFT", "RIGHT"):
            return side == "FULL"
        found = filter(None, map(self.resolve, syntax.columns_in(term)))
        return any((one.source.join is join) == (side == "RIGHT") for one in found)

    def _outwards(self) -> Iterator["Block"]:
        block: Block | None = self
        while block:
            yield block
            block = block.outer

    @cached_property
    def _visible(self) -> list[Source]:
        return [s for s in self.sources if not (s.join and s.join.kind in ("SEMI", "ANTI"))]

    @cached_property
    def _by_output(self) -> dict[str | None, list[Source]]:
        found: dict[str | None, list[Source]] = defaultdict(list)
        for source in self.sources:
            if not (outputs := source.outputs):
                found[None].append(source)
            for name in outputs or ():
                found[name].append(source)
        return found


class _Ctes(NamedTuple):
    """The first `visible` entries of a WITH clause, and the clauses around it."""

    entries: dict[str, tuple[int, exp.CTE]]
    visible: int
    around: "_Ctes | None"


_Visit = tuple[exp.Expr, Block | None, _Ctes | None]
_OPENS_BLOCK = (exp.Select, exp.Update, exp.Delete, exp.Merge)
_NOT_ENTERED = (exp.With, exp.Hint)


def blocks_of(tree: exp.Expr) -> list[Block]:
    """Every block, each after those that it reads from."""
    finished: dict[int, Block] = {}
    pending: list[_Visit | Block] = [(tree, None, None)]
    while pending:
        visit = pending.pop()
        if isinstance(visit, Block):
            _link(visit, finished)
            finished[id(visit.node)] = visit
        else:
            pending += reversed(_enter(*visit))
    return list(finished.values())


def table_name(table: exp.Expr | None) -> TableName | None:
    """None for a path, a masked string, a function or a name that holds a parameter."""
    if not isinstance(table, exp.Table):
        return None
    parts = table.parts
    if not parts or not all(isinstance(part, exp.Identifier) for part in parts):
        return None
    name = tuple(part.name.lower() for part in parts)
    return None if any("/" in part or part == "?" for part in name) else name


def is_identifier_clause(node: exp.Expr) -> bool:
    return syntax.is_call_of(node, ["identifier"])


def _enter(node: exp.Expr, block: Block | None, ctes: _Ctes | None) -> list[_Visit | Block]:
    """Records the node, and returns what to visit next. A block in the list marks its own end."""
    steps: list[_Visit | Block] = []
    if isinstance(clause := node.args.get("with_"), exp.With):
        entries = {cte.alias.lower(): (i, cte) for i, cte in enumerate(clause.expressions)}
        for index, cte in enumerate(clause.expressions):
            steps.append((cte.this, block, _Ctes(entries, index + clause.recursive, ctes)))
        ctes = _Ctes(entries, len(entries), ctes)
    if opens := isinstance(node, _OPENS_BLOCK) and not isinstance(node.parent, exp.When):
        block = Block(node, block, block.outer if block and _is_derived_table(node) else block)
        _add_sources(block, ctes)
    elif block:
        block.nodes.append(node)
    for child in node.iter_expressions():
        if not isinstance(child, _NOT_ENTERED):
            steps.append((child, block, ctes))
    return [*steps, block] if opens and block else steps


def _is_derived_table(select: exp.Expr) -> bool:
    """Such a query cannot see the sources beside it."""
    return isinstance(syntax.holder(select), exp.From | exp.Join | exp.Merge)


def _add_sources(block: Block, ctes: _Ctes | None) -> None:
    args = block.node.args
    first = args["from_"].this if args.get("from_") else None
    items = [args.get("this"), args.get("using"), first, *(args.get("joins") or ())]
    items += args.get("laterals") or ()
    stack: list[tuple[exp.Expr, exp.Join | None]] = [
        (item, None) for item in reversed(items) if isinstance(item, exp.Expr)
    ]
    while stack:
        item, join = stack.pop()
        if isinstance(item, exp.Join):
            block.joins.append(item)
            stack.append((item.this, item))
            continue
        attached = [*(item.args.get("joins") or ()), *(item.args.get("laterals") or ())]
        stack += ((node, None) for node in reversed(attached))
        if _only_wraps_tables(item):
            stack.append((item.this, join))
        else:
            block.sources.append(_source(item, join, ctes))


def _only_wraps_tables(item: exp.Expr) -> bool:
    """As in `(a JOIN b)`, `((SELECT …) a JOIN b)` and `STREAM t`."""
    if not isinstance(item, exp.Subquery | exp.Stream):
        return False
    inner = item.this
    nested = isinstance(inner, exp.Subquery) and not item.alias
    return nested or isinstance(inner, exp.Table)


def _source(item: exp.Expr, join: exp.Join | None, ctes: _Ctes | None) -> Source:
    alias = item.alias or (item.parent.alias if isinstance(item.parent, exp.Subquery) else "")
    source = Source(item, (alias or item.name).lower(), join, table_name(item))
    renamed = item.alias_column_names
    if source.table and len(source.table) == 1 and (cte := _find_cte(source.table[0], ctes)):
        source.table, source.query = None, syntax.bare(cte.this)
        renamed = renamed or cte.alias_column_names
    elif isinstance(item, exp.Subquery | exp.Lateral) and isinstance(item.this, exp.Query):
        source.query = syntax.bare(item.this)
    source.renamed = [name.lower() for name in renamed]
    return source


def _find_cte(name: str, ctes: _Ctes | None) -> exp.CTE | None:
    while ctes:
        index, cte = ctes.entries.get(name, (0, None))
        if cte and index < ctes.visible:
            return cte
        ctes = ctes.around
    return None


def _link(block: Block, finished: dict[int, Block]) -> None:
    for source in block.sources:
        # The branch of a recursive CTE that is still being visited is left out.
        selects = (id(branch) for branch in syntax.branches(source.query))
        source.blocks = [finished[select] for select in selects if select in finished]

"""Replaces each statement's raw text with a fingerprint. The text goes no further than here.

Statements are first grouped by a key that is quick to find, and Python reads one text for each new
key. DuckDB's shape is the key for a poll, and the compiled lexer's hash for a bulk load.
"""

import functools
import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from exporter.model.compiled import Ints
from exporter.sql import fingerprint, lexed_column, shape, traits
from exporter.store.samples import Sampler

NO_PATTERN_TYPES = frozenset({"SET", "USE", "SHOW", "DESCRIBE", "EXPLAIN", "GRANT", "REVOKE"})
MAX_REMEMBERED_KEYS = 300_000

PATTERN_SCHEMA = pa.schema(
    [
        ("fingerprint", pa.uint64()),
        ("grouped_by", pa.string()),
        ("sample", pa.large_string()),
        ("joins_without_reducing", pa.bool_()),
    ]
)

_LABEL_SCHEMA = pa.schema(
    [
        ("key", pa.int64()),
        ("fingerprint", pa.uint64()),
        ("statement_type", pa.string()),
        ("model", pa.string()),
    ]
)
_READ_COLUMNS = ["text", "statement_type", "source", "application"]
# The length's magnitude is part of a shape, so that a much longer list gets to be the sample.
_SHAPES = f"""
    SELECT hash({shape.shape_of("text")}, {shape.dbt_node_of("text")},
        floor(log2(strlen(text) + 1) / 2)) AS shape
    FROM rows
"""
_MODELS = f"SELECT 'dbt_model:' || {shape.dbt_node_of('text')} AS model FROM rows"

_ReadForms = Callable[[pa.Array], Iterable[str]]


class _Label(NamedTuple):
    fingerprint: int | None
    statement_type: str | None


class _Pattern(NamedTuple):
    fingerprint: int
    grouped_by: str
    sample: str | None = None
    joins_without_reducing: bool = False


class Grouped(NamedTuple):
    """Statements in groups that are sure to get one label."""

    statements: pa.Table
    """Without their texts."""
    places: Ints
    """For each statement, the place of its group."""
    keys: pa.Array
    examples: pa.Table
    """One statement of each group, with its raw text."""


class Labelled(NamedTuple):
    statements: pa.Table
    patterns: pa.Table
    """Those of keys that were not seen before."""


class Labeller:
    def __init__(self) -> None:
        self.sampler = Sampler()
        self._lock = threading.Lock()
        self._labels = _LABEL_SCHEMA.empty_table()

    def forget(self) -> None:
        """For when the patterns that were handed out are no longer all in the store."""
        with self._lock:
            self._labels = _LABEL_SCHEMA.empty_table()
            self.sampler.forget()

    def label(self, batch: pa.Table) -> Labelled:
        """It needs no compiled code, so it never waits for any."""
        texts = batch["text"].cast(pa.large_string()).combine_chunks().dictionary_encode()
        shapes = _query(_SHAPES, pa.table({"text": texts.dictionary}))["shape"]
        return self.label_groups(self._group(batch, shapes.take(texts.indices)), _interpreted_forms)

    def group_in_bulk(self, batch: pa.Table) -> Grouped:
        """The first half of labelling a large batch. It runs without the GIL."""
        hashes = [lexed_column.hashes(chunk) for chunk in batch["text"].chunks]
        return self._group(batch, pa.chunked_array(hashes, pa.uint64()))

    def label_groups(
        self, grouped: Grouped, read: _ReadForms = fingerprint.canonical_forms
    ) -> Labelled:
        """The second half."""
        if len(self._labels) > MAX_REMEMBERED_KEYS:
            self.forget()
        with self._lock:
            places = np.array(pc.index_in(grouped.keys, self._labels["key"]).fill_null(-1))
            unseen = np.flatnonzero(places < 0)
            places[unseen] = len(self._labels) + np.arange(len(unseen))  # Where `_learn` puts them.
            patterns = self._learn(grouped, unseen, read) if len(unseen) else []
            labels = self._labels.take(places)
        return _labelled(grouped, labels, patterns)

    def _group(self, batch: pa.Table, content: pa.ChunkedArray) -> Grouped:
        # A copy, since a column that came with the text would keep it in memory.
        statements = batch.drop_columns("text").combine_chunks()
        statements = statements.append_column("has_text", pc.is_valid(batch["text"]))
        keys = pa.array(_keys(statements, content)).dictionary_encode()
        places = keys.indices.to_numpy()  # Groups are numbered in the order of their first rows.
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(places), prepend=-1))
        examples = _rows_at(batch.select(_READ_COLUMNS), firsts)
        return Grouped(statements, places, keys.dictionary, examples)

    def _learn(self, grouped: Grouped, unseen: Ints, read: _ReadForms) -> list[_Pattern]:
        examples = _rows_at(grouped.examples, unseen)
        forms = read(examples["text"].combine_chunks())
        columns = (examples[name].to_pylist() for name in _READ_COLUMNS)
        labels, patterns = [], {}
        for form, text, stated_type, *sender in zip(forms, *columns, strict=True):
            label, pattern = (
                _label_without_text(stated_type, *sender)
                if text is None
                else self._label_text(text, form, stated_type)
            )
            labels.append(label)
            if pattern:
                patterns[pattern.fingerprint] = pattern
        models = _query(_MODELS, examples)["model"]
        learnt = [grouped.keys.take(unseen), *zip(*labels, strict=True), models]
        self._labels = pa.concat_tables(
            [self._labels, pa.table(learnt, schema=_LABEL_SCHEMA)]
        ).combine_chunks()
        return list(patterns.values())

    def _label_text(
        self, text: str, form: str, stated_type: str | None
    ) -> tuple[_Label, _Pattern | None]:
        read_type = traits.statement_type(form)
        statement_type = read_type if stated_type in (None, "OTHER") else stated_type
        if not form or statement_type in NO_PATTERN_TYPES or read_type in NO_PATTERN_TYPES:
            return _Label(None, statement_type), None
        digest = fingerprint.digest(form)
        if not self.sampler.wants(digest, text):
            return _Label(digest, statement_type), None
        sample = self.sampler.take(digest, text)
        pattern = _Pattern(digest, "text", sample, traits.joins_without_reducing(form))
        return _Label(digest, statement_type), pattern


@functools.cache
def _text_reader() -> duckdb.DuckDBPyConnection:
    """It must never spill. Batches are read side by side, which beats splitting each one."""
    return duckdb.connect(config={"temp_directory": "", "threads": 1})


def _query(query: str, rows: pa.Table) -> pa.Table:
    with _text_reader().cursor() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.register("rows", rows)
        return connection.sql(query).to_arrow_table()


def _keys(statements: pa.Table, content: pa.ChunkedArray) -> Ints:
    """A statement with no text is known by what sent it."""

    def hashes(name: str) -> Ints:
        coded = statements[name].combine_chunks().dictionary_encode(null_encoding="encode")
        found = [hash((name, value)) for value in coded.dictionary.to_pylist()]
        return np.asarray(np.array(found, np.int64)[coded.indices])

    keys, has_text = content.fill_null(0).to_numpy().view(np.int64), statements["has_text"]
    if not pc.all(has_text).as_py():
        keys = np.where(has_text, keys, hashes("source") ^ hashes("application"))
    return np.asarray(keys ^ hashes("statement_type"))


def _interpreted_forms(texts: pa.Array) -> Iterable[str]:
    return (fingerprint.canonical_form(text.as_py() or "") for text in texts)


def _rows_at(table: pa.Table, places: Ints) -> pa.Table:
    """`places` ascend. Arrow's `take` would first copy every text into one chunk."""
    chosen = np.zeros(table.num_rows, np.bool_)
    chosen[places] = True
    return table.filter(chosen)


def _labelled(grouped: Grouped, labels: pa.Table, patterns: list[_Pattern]) -> Labelled:
    fingerprints, types, models = labels.drop_columns("key").take(grouped.places).columns
    statements = (
        grouped.statements.drop_columns(["statement_type", "source"])
        .append_column("source", pc.coalesce(models, grouped.statements["source"]))
        .append_column("fingerprint", fingerprints)
        .append_column("statement_type", types)
    )
    columns = [[pattern[field] for pattern in patterns] for field in range(len(PATTERN_SCHEMA))]
    return Labelled(statements, pa.table(columns, schema=PATTERN_SCHEMA))


def _label_without_text(
    statement_type: str | None, source: str | None, application: str | None
) -> tuple[_Label, _Pattern | None]:
    if statement_type in NO_PATTERN_TYPES:
        return _Label(None, statement_type), None
    identity = source or f"application:{application}\n{statement_type}"
    # No canonical form starts with a line break, so this cannot meet the fingerprint of a text.
    digest = fingerprint.digest(f"\n{identity}")
    return _Label(digest, statement_type), _Pattern(digest, grouped_by=identity.partition(":")[0])

"""The lexer, interpreted and compiled, against the tokenizer that is built from the lexicon."""

import random
import re

import pyarrow as pa

from exporter.sql import lexed_column, lexer, lexicon
from exporter.sql.fingerprint import MAX_TEXT_LENGTH, canonical_form, canonical_forms
from exporter.sql.tokens import Kind, tokenize
from tests.sql.statements import FRAGMENTS, TEMPLATES, statement
from tests.support.environment import shared

WIDE_SPACES = [c for c in map(chr, range(0x10000)) if re.match(f"[{lexicon.WIDE_SPACES}]", c)]


def tokenized(text):
    words, end_of_integer = [], None
    for kind, token, start in tokenize(text):
        if kind in (Kind.STRING, Kind.NUMBER):
            words.append("?")
        elif re.fullmatch(r"`[a-zA-Z_]\w*`", token, re.ASCII):
            words.append(token[1:-1].lower())
        elif kind is Kind.QUOTED_NAME:
            words.append("`" + token[1:-1].encode().hex() * token.endswith("`"))
        elif kind is not Kind.COMMENT and (token, start) != (".", end_of_integer):
            words.append(token.encode().lower().decode())
        end_of_integer = start + len(token) if token.isdigit() else None
    return "".join(f" {word}" for word in words)


def without_lists(spaced):
    return re.sub(r"\?(?: , (?:- )?\?)+", "?", spaced)


def assert_read_alike(texts):
    interpreted = list(map(lexer.spaced, texts))
    assert list(map(without_lists, interpreted)) == [without_lists(tokenized(t)) for t in texts]
    assert lexed_column.all_spaced(pa.array(texts)).to_pylist() == interpreted
    by_hash = set(zip(lexed_column.hashes(pa.array(texts)), interpreted, strict=True))
    assert len(by_hash) == len(dict(by_hash))


def test_any_text_is_read_alike():
    draw = random.Random(5)
    fragments = [*FRAGMENTS, *"bdER_0\u201e\u03a3\U0001f600\t\x0c\x1c", "bd", "`A b`", "`A_1`"]
    texts = ["".join(draw.choices(fragments, k=draw.randrange(10))) for _ in range(30_000)]
    texts += [f"a{chr(ord(space) + step)}1" for space in WIDE_SPACES for step in (-1, 0, 1)]
    assert_read_alike(texts)


def test_statements_are_read_alike_wherever_they_are_cut():
    draw = random.Random(6)
    texts = [statement(template, draw) for template in TEMPLATES * 200]
    assert_read_alike(texts + [text[: draw.randrange(len(text))] for text in texts])


def test_public_statements_are_read_alike():
    assert_read_alike([path.read_text() for path in shared("corpus/sql").rglob("*.sql")])


def test_a_column_may_be_sliced_empty_or_null():
    texts = pa.array(["a", "B 1", None, "", "(" * 999])
    assert lexed_column.all_spaced(texts[1:]).to_pylist() == [" b ?", "", "", " (" * 999]
    assert lexed_column.all_spaced(texts[:0]).to_pylist() == []


def test_a_column_has_the_same_limit_as_one_text():
    text = f"SELECT '\u00e9{'x' * (MAX_TEXT_LENGTH - 12)}' ab"
    assert canonical_forms(pa.array([text])) == [canonical_form(text)] == ["select ? a"]


def test_a_hash_ignores_values_and_comments_but_not_the_dbt_node():
    def run(node, value):
        comment = f'/* {{"run": "{value}", "node_id": "model.a.{node}"}} */'
        return [f"{comment} SELECT f({value}, -{value})", f"SELECT g({value}) {comment};"]

    first, again, other = (
        set(lexed_column.hashes(pa.array(run(*each)))) for each in (("b", 1), ("b", 2), ("c", 1))
    )
    assert first == again
    assert first.isdisjoint(other)


def test_texts_share_a_hash_across_ids_only_if_they_share_a_fingerprint():
    draw = random.Random(7)

    def with_ids(template):
        return "".join(draw.choice("abcDEF1379") if c == "#" else c for c in template)

    uuid = "########-####-####-####-############"
    ids = [uuid, uuid.replace("-", "_"), "#" * 24, "#" * 32]
    for name in ids:
        runs = pa.array([with_ids(f"FROM `v_{name}_x`, v_{ids[1]}") for _ in range(5)])
        assert len(set(lexed_column.hashes(runs))) == 1

    parts = [*ids, uuid[1:], uuid[:-1], "#" * 23, "#", "_", "-", "x", "`", " ", "\u0301"]
    templates = ["".join(draw.choices(parts, k=draw.randrange(1, 5))) for _ in range(1500)]
    texts = pa.array([with_ids(f"`{t}` t{t}") for t in templates for _ in range(2)])
    by_hash = set(zip(lexed_column.hashes(texts), canonical_forms(texts), strict=True))
    assert len(by_hash) == len(dict(by_hash)) < 0.9 * len(texts)

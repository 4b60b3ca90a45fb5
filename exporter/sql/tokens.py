"""Splits SQL text into tokens. It never fails and never recurses, whatever the text."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from exporter.sql import lexicon


class Kind(Enum):
    STRING = auto()
    NUMBER = auto()
    WORD = auto()
    QUOTED_NAME = auto()
    SYMBOL = auto()
    COMMENT = auto()
    CODE = auto()
    """Words, symbols and spaces, left in one piece."""


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int


_DELIMITED = (
    rf"(?P<STRING>{lexicon.STRING})"
    rf"|(?P<NUMBER>{lexicon.NUMBER})"
    rf"|(?P<QUOTED_NAME>{lexicon.QUOTED_NAME})"
    rf"|(?P<COMMENT>--{lexicon.LINE_COMMENT_BODY}|/\*(?!\+))"
)
_FINE = re.compile(
    rf"{_DELIMITED}|(?P<WORD>{lexicon.WORD})"
    rf"|(?P<SYMBOL>{lexicon.HINT_START}|[^\s{lexicon.WIDE_SPACES}])",
    re.ASCII | re.DOTALL,
)
_PLAIN_RUN = rf"(?:[\s(),.=<>*+]++|(?![rR]['\"])[A-Za-z_]\w*+(?!{lexicon.WIDE_LETTER}))++"
_COARSE = re.compile(
    rf"{_DELIMITED}|(?P<CODE>{_PLAIN_RUN}|{lexicon.WORD}|{lexicon.HINT_START}|.)",
    re.ASCII | re.DOTALL,
)
_SELECT = re.compile(r"\bselect\b", re.IGNORECASE)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_KINDS = {kind.name: kind for kind in Kind}


def tokenize(text: str) -> Iterator[Token]:
    """Every word, symbol, literal and comment."""
    return _scan(_FINE, text)


def split(text: str) -> list[Token]:
    """The whole text, cut only around literals, comments and quoted names. Several times faster."""
    return list(_scan(_COARSE, text))


def opening(text: str) -> list[Token]:
    """The start of `split`, up to a literal or through a SELECT. The rest is not read."""
    tokens = []
    for token in _scan(_COARSE, text + "\n"):
        if token.kind in (Kind.STRING, Kind.NUMBER):
            break
        tokens.append(token)
        if token.kind is Kind.CODE and _SELECT.search(token.text):
            break
    return tokens


def _scan(pattern: re.Pattern[str], text: str) -> Iterator[Token]:
    position = 0
    while match := pattern.search(text, position):
        start, position = match.span()
        if match[0] == "/*":
            position = _end_of_comment(text, position)
        yield Token(_KINDS[match.lastgroup or ""], text[start:position], start)


def _end_of_comment(text: str, position: int) -> int:
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, position):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return len(text)

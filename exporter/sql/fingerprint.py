"""Reduces a statement to what makes it the same statement as another."""

import hashlib
import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from exporter.sql import generated_names, lexed_column, lexer, lexicon, lists
from exporter.sql.tokens import Token, split

MAX_TEXT_LENGTH = 2_000_000
"""Characters of a statement that are read. A longer one is known by its start."""

_LONGEST_NAME = 1000  # Normalizing takes time by the square of a run of accents.
_LONGEST_REMEMBERED_WORD = 120
_MAX_REMEMBERED_WORDS = 100_000
_WIDE_SPACE = re.compile(f"[{lexicon.WIDE_SPACES}]")
_NEEDS_NO_QUOTES = re.compile(rf"(?!{lexicon.NUMBER}$){lexicon.WORD}", re.ASCII)
_UNUSUAL_WORD = rf"`|[^\x00-\x7f]|{generated_names.MAY_BE_GENERATED.pattern}"
"""`_canonical_word` leaves any other word as it is."""

_OPERATOR = r"[(\[,=<>*/%+|-]"
_OPENING_KEYWORD = "select|where|and|or|not|between|when|then|else|by|values|interval|on|having"
# Elsewhere, a colon after a word reads a field of JSON.
_BEFORE_A_PARAMETER = "where|and|or|not|between|when|then|else|having|[ir]?like|limit|offset"
# Each is (a cheap test that it may apply, pattern, replacement), over space-separated tokens.
_REWRITES = tuple(
    (trigger.strip()[0], trigger, re.compile(pattern), replacement)
    for trigger, pattern, replacement in (
        (" null ", r" null(?<! is null)(?<! not null)(?= )", " ?"),
        (" true ", r" true(?<! is true)(?<! is not true)(?= )", " ?"),
        (" false ", r" false(?<! is false)(?<! is not false)(?= )", " ?"),
        (" : ", rf"({_OPERATOR}| (?:{_BEFORE_A_PARAMETER})) : (?:` )?\w+", r"\1 ?"),
        (" @ v", r" @ v[0-9]+(?= )", " @ ?"),
        (". ?", r" \. \?", " ?"),
        ("? .", r"\?(?: \.)++", "?"),
        ("- ?", rf"({_OPERATOR}| (?:{_OPENING_KEYWORD})) - \?", r"\1 ?"),
        ("+ ?", rf"({_OPERATOR}| (?:{_OPENING_KEYWORD})) \+ \?", r"\1 ?"),
        ("date ?", r" date \?", " ?"),
        (" timestamp", r" timestamp(?:_[ln]tz)? \?", " ?"),
        (" x ?", r" x \?", " ?"),
        ("{", r"\{ (?:d|t|ts) \? \}", "?"),
        ("?", r"\?(?: (?:, )?\?)++", "?"),
    )
)


def read_tokens(text: str) -> list[Token]:
    """A line break is added, so a token that ends with it was cut off by the end of the text."""
    text = text[:MAX_TEXT_LENGTH]
    if text.isascii():
        return split(text + "\n")
    return [
        token if token.text.isascii() else token._replace(text=_normalized(token.text))
        for token in split(_WIDE_SPACE.sub(" ", text) + "\n")
    ]


def canonical_form(text: str) -> str:
    """Lower-case tokens with a space between them, and one `?` for each literal or list of them."""
    return _finished(lexer.spaced(text[:MAX_TEXT_LENGTH]))


def canonical_forms(texts: pa.Array) -> list[str]:
    """The same for a column, by the compiled lexer."""
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_TEXT_LENGTH:
        texts = pc.utf8_slice_codeunits(texts, 0, MAX_TEXT_LENGTH)
    spaced = lexed_column.all_spaced(texts)
    has_unusual_words = pc.match_substring_regex(spaced, _UNUSUAL_WORD)
    return list(map(_finished, spaced.to_pylist(), has_unusual_words.to_pylist()))


def digest(identity: str) -> int:
    return int.from_bytes(hashlib.blake2b(identity.encode(), digest_size=8).digest())


class _CanonicalWords(dict[str, str]):
    """Remembers words, since nearly all of a new statement's have been seen before."""

    def __missing__(self, word: str) -> str:
        canonical = _canonical_word(word)
        if len(self) >= _MAX_REMEMBERED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_REMEMBERED_WORD and canonical.isascii():  # Not a generated name.
            self[word] = canonical
        return canonical


_WORDS = _CanonicalWords()


def _finished(spaced: str, has_unusual_words: bool = True) -> str:
    form = spaced.rstrip("; ") + " "
    if has_unusual_words:
        form = " ".join(map(_WORDS.__getitem__, form.split(" ")))
        form = generated_names.without_staged_files(form)
    form = generated_names.with_aliases_recounted(form)
    for mark, trigger, pattern, replacement in _REWRITES:
        if mark in form and trigger in form:  # One character is found thirty times as fast.
            form = pattern.sub(replacement, form)
    return lists.without_repeats(form).strip()


def _canonical_word(word: str) -> str:
    """A name that needs its quotes becomes two words: a backtick, and its bytes in hex."""
    if not word.startswith("`"):
        return generated_names.without_generated_parts(_normalized(word).lower())
    name = _normalized(_WIDE_SPACE.sub(" ", bytes.fromhex(word[1:]).decode())).lower()
    name = generated_names.without_generated_parts(generated_names.without_path(name))
    return name if _NEEDS_NO_QUOTES.fullmatch(name) else f"` {name.encode().hex()}".rstrip()


def _normalized(name: str) -> str:
    return unicodedata.normalize("NFC", name) if len(name) <= _LONGEST_NAME else name

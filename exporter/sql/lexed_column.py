"""Runs the lexer over a column of texts, compiled, and hashes what it reads."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from exporter.model.compiled import Bytes, Ints, compiled, helper, light_helper, pointer
from exporter.sql.lexer import Text, end_of_block_comment, read

_SPACE, _SEMICOLON, _SLASH, _DOUBLE_QUOTE = b' ;/"'
_NODE_KEY = b'"node_id"'


def load() -> None:
    hashes(pa.array([""]))


def all_spaced(texts: pa.Array) -> pa.Array:
    _, out, ends = _read_column(*_buffers(texts), keep=True)
    return pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(ends), pa.py_buffer(out))


def hashes(texts: pa.Array) -> NDArray[np.uint64]:
    """Equal for texts of about one length, which read alike but for ids, and name one dbt node."""
    return _read_column(*_buffers(texts), keep=False)[0]


def _buffers(texts: pa.Array) -> tuple[Bytes, Ints]:
    texts = texts.cast(pa.large_string())
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return np.frombuffer(data or b"", np.uint8), bounds


@compiled
def _read_column(text: Bytes, bounds: Ints, keep: bool) -> tuple[NDArray[np.uint64], Bytes, Ints]:
    """Unless it has to `keep` them, each text is written over the last."""
    count, room = len(bounds) - 1, 0
    for row in range(count):
        length = bounds[row + 1] - bounds[row]
        room = room + length if keep else max(room, length)
    out = np.empty(2 * room + 8, np.uint8)
    found, ends = np.empty(count, np.uint64), np.zeros(count + 1, np.int64)
    for row in range(count):
        start, end, first = bounds[row], bounds[row + 1], ends[row] if keep else 0
        ends[row + 1] = last = read(pointer(text), start, end, pointer(out), first, keep)
        magnitude = np.uint64(np.log2(end - start + 1) / 2)
        seed = _hash_of_dbt_nodes(pointer(text), start, end) + magnitude
        found[row] = _hash(out, first, last, seed)
    return found, out, ends


@light_helper
def _hash_of_dbt_nodes(text: Text, start: int, end: int) -> np.uint64:
    """Of each `"node_id": "…"`, in a text that starts or ends with a comment."""
    while start < end and text[start] <= _SPACE:
        start += 1
    while start < end and (text[end - 1] <= _SPACE or text[end - 1] == _SEMICOLON):
        end -= 1
    found = np.uint64(0)
    if start == end or _SLASH not in (text[start], text[end - 1]):
        return found
    if text[end - 1] != _SLASH:
        end = end_of_block_comment(text, start + 2, end)
    for at in range(start, end - len(_NODE_KEY)):
        matched = 0
        while matched < len(_NODE_KEY) and text[at + matched] == _NODE_KEY[matched]:
            matched += 1
        place, quotes = at + matched, 2 if matched == len(_NODE_KEY) else 0
        while quotes and place < end:
            found = _mixed(found, np.uint64(text[place]))
            place, quotes = place + 1, quotes - (text[place] == _DOUBLE_QUOTE)
    return found


@helper
def _hash(out: Bytes, start: int, end: int, seed: np.uint64) -> np.uint64:
    """Reads eight bytes at a time, after padding them with zeros."""
    out[end : end + 8] = 0
    found = _mixed(seed, np.uint64(end - start))
    for word in out[start : start + (end - start + 7) // 8 * 8].view(np.uint64):
        # Each word is mixed apart from the others, so that the processor overlaps them.
        found = (found ^ _mixed(np.uint64(1), word)) * np.uint64(0x9E3779B97F4A7C15)
    return found


@light_helper
def _mixed(state: np.uint64, value: np.uint64) -> np.uint64:
    state = (state ^ value) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return state ^ state >> np.uint64(32)

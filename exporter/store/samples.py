"""Chooses and bounds the masked SQL that the store keeps, and that an analysis holds."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from exporter.model.units import MIB
from exporter.sql.fingerprint import read_tokens
from exporter.sql.masking import CUT_MARK, masked_sample
from exporter.sql.tokens import opening

SAMPLE_BYTES = 32 * 1024
LONG_SAMPLES_BYTES = 16 * MIB
"""Room for all longer samples together. DuckDB reads 2,048 samples at once."""
HELD_BYTES = 32 * MIB
"""The whole samples that an analysis holds. Of the others it holds the start."""
START_BYTES = 500
UNMASKED_BYTES = 128 * MIB
"""Room in memory for the raw texts of a store that puts off masking them."""

_REPEATED_ITEM = re.compile(r"(,\s*+\([^()]{1,1000}+\)|,[^,()]{1,40}+(?=,))\1++")


class Sampler:
    """Decides which text is a pattern's sample, and masks it."""

    def __init__(self) -> None:
        self.room_for_long_samples = 0
        self.room_for_unmasked = 0
        """Masking costs more than all else that a new pattern needs, and few are ever shown."""
        self._lengths: dict[int, int] = {}
        self._put_off: dict[int, bytes | str] = {}  # Raw bytes, until they are masked.
        self._lock = threading.Lock()

    def forget(self) -> None:
        self._lengths.clear()

    def wants(self, fingerprint: int, text: str) -> bool:
        """A much longer text shows better how long the pattern's lists get."""
        return len(text) >= 2 * self._lengths.get(fingerprint, 0)

    def take(self, fingerprint: int, text: str) -> str | None:
        """The masked sample, or None if masking is put off."""
        self._lengths[fingerprint] = len(text)
        with self._lock:
            self.room_for_unmasked += len(self._put_off.pop(fingerprint, b""))
            if len(encoded := text.encode()) > min(self.room_for_unmasked, SAMPLE_BYTES):
                return self._masked(text)
            self.room_for_unmasked -= len(encoded)
            self._put_off[fingerprint] = encoded
            return None

    def has_put_off(self, fingerprint: int) -> bool:
        return fingerprint in self._put_off

    def catch_up(self, fingerprint: int) -> str | None:
        """The sample, if masking it was put off."""
        with self._lock:
            if isinstance(sample := self._put_off.get(fingerprint), bytes):
                sample = self._put_off[fingerprint] = self._masked(sample.decode())
            return sample

    def opening(self, fingerprint: int) -> str | None:
        """Like `catch_up`, but it may be only the `opening`, which spares most masking."""
        if isinstance(sample := self._put_off.get(fingerprint), bytes):
            return masked_sample(opening(sample.decode()))
        return sample

    def _masked(self, text: str) -> str:
        sample = masked_sample(read_tokens(text))
        if SAMPLE_BYTES < (size := len(sample.encode())) <= self.room_for_long_samples:
            self.room_for_long_samples -= size
            return sample
        return shortened(sample)


class Samples(Mapping[str, str]):
    """Masked SQL by fingerprint. One that was `put_off` is masked when it is first read."""

    def __init__(
        self,
        stored: Mapping[str, str],
        put_off: Set[str] = frozenset(),
        sampler: Sampler | None = None,
    ) -> None:
        self._stored = stored
        self._names = put_off | stored.keys()
        self._sampler = sampler or Sampler()

    def __getitem__(self, name: str) -> str:
        if name not in self._names:
            raise KeyError(name)
        return self._sampler.catch_up(int(name, 16)) or self._stored.get(name, "")

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def opening(self, name: str) -> str:
        """The sample, at least as far as its first literal or SELECT."""
        return self._sampler.opening(int(name, 16)) or self._stored.get(name, "")


def shortened(sample: str) -> str:
    """Fits a sample in `SAMPLE_BYTES`. Shorter lists keep it valid SQL, so they are tried first."""
    for most in (1000, 10):
        if len(sample.encode()) > SAMPLE_BYTES:
            sample = _with_shorter_lists(sample, most)
    return _cut(sample, SAMPLE_BYTES)


def bytes_in_long_samples(connection: Connection) -> int:
    return sum(size for _, size in _scan(connection, "strlen(sample)") if size > SAMPLE_BYTES)


def read_samples(connection: Connection, fingerprints: Sequence[str], sampler: Sampler) -> Samples:
    """Stored samples are whole while they fit in `HELD_BYTES`, in the order given."""
    limits, room = dict.fromkeys(fingerprints, START_BYTES), HELD_BYTES
    sizes = {name: size for name, size in _scan(connection, "strlen(sample)") if name in limits}
    for name in fingerprints:
        if (size := sizes.get(name, 0)) <= room:
            limits[name], room = size, room - size
    rows = _scan(connection, "sample")
    stored = {name: _cut(sample, limits[name]) for name, sample in rows if name in limits}
    put_off = {name for name in fingerprints if sampler.has_put_off(int(name, 16))}
    return Samples(stored, put_off, sampler)


def _scan(connection: Connection, value: str) -> Iterator[tuple[str, Any]]:
    """A join could hold every sample, and a lookup by key unpacks its neighbours each time."""
    rows = connection.execute(
        f"SELECT printf('%016x', fingerprint), {value} FROM patterns WHERE sample IS NOT NULL"
    )
    return iter(rows.fetchone, None)


def _with_shorter_lists(sample: str, most: int) -> str:
    return _REPEATED_ITEM.sub(lambda run: run[0][: most * len(run[1])], sample)


def _cut(sample: str, limit: int) -> str:
    if len(encoded := sample.encode()) <= limit:
        return sample
    return encoded[: limit - len(CUT_MARK.encode())].decode(errors="ignore") + CUT_MARK

"""Units, rounding, and the way quantities are written for people."""

import math
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from fractions import Fraction

SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
WEEK_MS = 7 * DAY_MS

MIB = 1024**2
GIB = 1024**3

Clock = Callable[[], int]
"""Returns the time in epoch milliseconds, the unit of every instant in the program."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now_ms() -> int:
    return int(time.time() * SECOND_MS)


def monotonic_ms() -> int:
    """For schedules, expiry and pauses, which must not follow a step of the host's clock."""
    return int(time.monotonic() * SECOND_MS)


def to_datetime(instant_ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=instant_ms)


def to_ms(value: datetime | timedelta) -> int:
    span = value - _EPOCH if isinstance(value, datetime) else value
    return span // timedelta(milliseconds=1)


def settle(value: float) -> float:
    """Removes binary noise, so that a figure that is exactly on a threshold compares as such."""
    return round(value, 10)


def half_up(value: float) -> int:
    return math.floor(settle(value) + 0.5)


def cents(amount: Fraction) -> float:
    """Money stays exact until it is shown."""
    return math.floor(amount * 100 + Fraction(1, 2)) / 100


def format_bytes(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if count < 1024:
            return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1024
    return f"{count:,.1f} PiB"


def format_duration(milliseconds: float) -> str:
    for unit, size, start in (("h", HOUR_MS, 2), ("min", MINUTE_MS, 2), ("s", SECOND_MS, 1)):
        if milliseconds >= start * size:
            return f"{milliseconds / size:,.1f} {unit}"
    return f"{milliseconds:.0f} ms" if milliseconds else "0 s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_dollars(amount: Fraction | float) -> str:
    return f"${cents(Fraction(amount)):,.2f}"


def format_whole_dollars(amount: float) -> str:
    """From cents, as JSON has them, so that a figure reads the same from either."""
    dollars = int(abs(cents(Fraction(amount))) * 2 + 1) // 2
    return f"{'-' if dollars and amount < 0 else ''}${dollars:,}"

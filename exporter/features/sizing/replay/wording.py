"""A replay's figures as words, the same wherever they are shown."""

from collections.abc import Callable, Iterable
from fractions import Fraction

from exporter.features.sizing.replay.records import Outcome, Prediction
from exporter.model.units import SECOND_MS, format_dollars, format_duration, format_whole_dollars

NARROW = 0.02
"""A range of costs within this share tells nothing."""


def listed(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def seconds_text(seconds: float) -> str:
    return format_duration(seconds * SECOND_MS)


def movement(name: str, before: float, after: float) -> str:
    old, new = seconds_text(before), seconds_text(after)
    return f"{name} stays at {old}" if old == new else f"{name} goes from {old} to {new}"


def queueing(before: Outcome, after: Outcome) -> str:
    if not (before.queue_seconds or after.queue_seconds):
        return "nothing queues"
    return movement("total queueing", before.queue_seconds, after.queue_seconds)


def waiting_for_starts(before_p95: float, after_p95: float) -> str:
    p95 = movement("p95 duration", before_p95, after_p95)
    return f"statements would wait for a start: {p95}, past the objective"


def money_effect(saving: Fraction | float) -> str:
    return f"{'saves' if saving >= 0 else 'adds'} {format_dollars(max(saving, -saving))}"


def is_narrow(low: float, high: float) -> bool:
    """For dollars."""
    return high - low <= max(1, NARROW * max(-low, high))


def range_text(low: float | None, high: float | None, show: Callable[[float], str]) -> str:
    """Empty when the ends are unknown, or read the same."""
    if low is None or high is None or show(low) == show(high):
        return ""
    return f"{show(low)} to {show(high)}"


def cost_effect(before: Outcome, prediction: Prediction) -> str:
    """For a week, or for the replayed period when that is too short to scale."""
    after, saving = prediction.expected, prediction.weekly_saving
    if before.cost is None or after.cost is None:
        return ""
    if saving is None or before.weekly_cost is None or after.weekly_cost is None:
        old, new = format_dollars(before.cost), format_dollars(after.cost)
        return f"The replayed period costs {new} instead of {old}."
    old, new = format_dollars(before.weekly_cost), format_dollars(after.weekly_cost)
    if old == new:
        return f"A week still costs {old}."
    low, high = prediction.low.weekly_cost or 0, prediction.high.weekly_cost or 0
    if not is_narrow(low, high):
        new += f" ({range_text(low, high, format_dollars)})"
    if after.weekly_machine_cost and not before.weekly_machine_cost:
        new += f", and {format_dollars(after.weekly_machine_cost)} for cloud machines,"
    sentence = f"A week costs {new} instead of {old}, which {money_effect(saving)}."
    return f"{sentence} {machines_effect(before, after)}".rstrip()


def machines_effect(before: Outcome, after: Outcome) -> str:
    """What the cloud's own bill falls by. No saving counts it, since its price is assumed."""
    less = (before.weekly_machine_cost or 0) - (after.weekly_machine_cost or 0)
    if less < 1:
        return ""
    return (
        f"The cloud's bill for machines also falls, by about {format_whole_dollars(less)} a week."
    )

"""Finds a lasting step up in a series of run times, and tells when it is over.

Run times are roughly log-normal, so everything here works on their logarithms.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from exporter.features.health.settings import InsightSettings
from exporter.model.units import DAY_MS, HOUR_MS, SECOND_MS, WEEK_MS
from exporter.model.window import RETENTION_MS

MIN_EARLIER_SAMPLES = 3
MIN_EARLIER_MS = 60 * HOUR_MS
"""More than a weekend, after which every Monday would look slow."""
MAX_RUNS_NEEDED = 5
UNSCHEDULED_RUNS_NEEDED = 10
"""People vary their parameters, and a fleet has a great many patterns that seldom run."""

STANDARD_ERRORS = 4.5
STANDARD_ERRORS_AFTER_EDIT = 3.0
"""Few runs follow an edit, so chance has far fewer tries there."""
OUTLIER = math.log(1.6)
LEAST_SPREAD = 0.04
COMMON_SPREAD = 0.33
COMMON_SPREAD_OF_DAYS = 0.2

_MAD_TO_SPREAD = 1.4826


class Sample(NamedTuple):
    """One run of an owner, or an hour of a pattern or of an owner that runs more often."""

    start_ms: int
    log_ms: float
    """Of the time that one run took."""
    runs: int = 1
    sql: int | None = None
    """Equal for samples that ran the same SQL. None without text."""
    read_bytes: float | None = None
    dbsql_version: str | None = None
    fingerprint: int = 0
    """Of its slowest statement."""
    statements: int = 1
    team: str | None = None
    owner: str | None = None


class Step(NamedTuple):
    start_ms: int
    before_ms: float
    after_ms: float
    spread: float
    """The standard deviation of the samples on either side."""


def without_daily_rhythm(samples: Sequence[Sample]) -> Sequence[Sample]:
    """Takes out of each sample what its hour of the day usually adds, as office hours do."""
    by_day, by_hour = defaultdict(list), defaultdict(list)
    for sample in samples:
        by_day[(sample.start_ms - samples[0].start_ms) // DAY_MS].append(sample)
    for day in by_day.values():
        level = _level(day)
        for sample in day if len(day) > 2 else ():
            by_hour[_hour(sample)].append(sample.log_ms - level)
    usual = {hour: median(extras) for hour, extras in by_hour.items() if len(extras) > 3}
    return [Sample(s.start_ms, s.log_ms - usual.get(_hour(s), 0), *s[2:]) for s in samples]


def find_step(samples: Sequence[Sample], settings: InsightSettings) -> Step | None:
    """`samples` come oldest first. The step lasts to the newest."""
    first = MIN_EARLIER_SAMPLES
    # The best fit may be a Monday, with the slowdown after it.
    for _ in range(2):
        if len(samples) - first < 2:
            break
        split = _best_split(samples, first)
        if step := _judge(samples[:split], samples[split:], settings):
            return step
        first = split + MIN_EARLIER_SAMPLES
    return None


def _judge(
    earlier: Sequence[Sample], later: Sequence[Sample], settings: InsightSettings
) -> Step | None:
    start_ms = later[0].start_ms
    earlier = [s for s in earlier if s.start_ms >= start_ms - RETENTION_MS]
    if len(earlier) < MIN_EARLIER_SAMPLES:
        return None
    before, after = _level(earlier), _level(later)
    is_edited = bool(has_changed([s.sql for s in earlier], [s.sql for s in later]))
    least_rise = math.log(settings.slowdown_ratio)
    if (
        after - before < least_rise * _caution(later, is_edited)
        or math.exp(after) - math.exp(before) < settings.slowdown_seconds * SECOND_MS
        or not (is_edited or start_ms - earlier[0].start_ms >= MIN_EARLIER_MS)
        or not _has_lasted(earlier, later, slow=before + (after - before) / 3)
    ):
        return None
    deviations = [s.log_ms - before for s in earlier] + [s.log_ms - after for s in later]
    step = Step(start_ms, math.exp(before), math.exp(after), _spread(deviations, COMMON_SPREAD))
    errors = STANDARD_ERRORS_AFTER_EDIT if is_edited else STANDARD_ERRORS
    if (
        after - before < errors * step.spread * math.sqrt(1 / len(earlier) + 1 / len(later))
        or _is_rhythm(earlier, later, least_rise, errors)
        or is_over(step, later, settings)
    ):
        return None
    return step


def is_over(step: Step, later: Sequence[Sample], settings: InsightSettings) -> bool:
    """Whether the newest runs are back to normal. A small, noisy step takes more to tell."""
    before = math.log(step.before_ms)
    rise = math.log(step.after_ms) - before
    needed = max(3, math.ceil((6 * step.spread / rise) ** 2))
    normal = before + min(rise / 2, math.log(settings.slowdown_ratio))
    return len(later) >= 3 and _level(later[-needed:]) < normal


def has_changed(earlier: Sequence[object], later: Sequence[object]) -> bool | None:
    """Whether a property took another value at the step. None when that cannot be told."""
    last, first = earlier[-3:], later[:3]
    # What has a new value on every run, as SQL with a generated name does, tells nothing.
    if None in (*last, *first) or len(set(earlier[-5:])) == 5:
        return None
    if max(first, key=first.count) in last[-2:]:
        return False
    # Nor does what keeps changing afterwards, as a job that picks its statements on each run does.
    changes = sum(one != other for one, other in pairwise(later))
    return None if changes > max(3, len(later) / 2) else True


def _level(samples: Sequence[Sample]) -> float:
    return median(sample.log_ms for sample in samples)


def _hour(sample: Sample) -> int:
    return sample.start_ms // HOUR_MS % 24


def _caution(later: Sequence[Sample], is_edited: bool) -> float:
    """Two slow runs and one busy day are common, so such a step must be this much higher."""
    if is_edited:
        return 1
    if len(later) <= 2:
        return 2.7
    return 1.5 if later[-1].start_ms - later[0].start_ms < 2.5 * DAY_MS else 1


def _best_split(samples: Sequence[Sample], first: int) -> int:
    """Where a step up fits best, by least squares, from the place `first` on."""
    logs = np.array([sample.log_ms for sample in samples[first - MIN_EARLIER_SAMPLES :]])
    logs = logs.clip(*np.sort(logs)[[1, -2]])  # One freak run must not place it.
    earlier = np.arange(1, len(logs))
    fit = np.cumsum(logs.mean() - logs)[:-1] / np.sqrt(earlier * (len(logs) - earlier))
    return first + int(fit[MIN_EARLIER_SAMPLES - 1 :].argmax())


def _has_lasted(earlier: Sequence[Sample], later: Sequence[Sample], slow: float) -> bool:
    """Two slow runs of what runs daily, up to five of what runs more often, else ten."""
    gaps = [b.start_ms - a.start_ms for a, b in pairwise((*earlier, *later))]
    usual_gap = max(HOUR_MS, median(gaps))
    is_scheduled = sum(abs(gap - usual_gap) < usual_gap / 4 for gap in gaps) > len(gaps) / 2
    a_days_runs = max(1, round(DAY_MS / usual_gap))
    needed = min(a_days_runs + 1, MAX_RUNS_NEEDED) if is_scheduled else UNSCHEDULED_RUNS_NEEDED
    quick = sum(sample.log_ms < slow for sample in later)
    return (
        sum(sample.runs for sample in later) >= needed
        # Two runs of an hourly schedule can start in one hour.
        and len(later) >= min(needed, MAX_RUNS_NEEDED - 1)
        and quick <= max(0, len(later) // 4 - 1)
    )


def _is_rhythm(
    earlier: Sequence[Sample], later: Sequence[Sample], least_rise: float, errors: float
) -> bool:
    """Whether these hours were much the same on earlier days, or a week before."""
    hours = set(map(_hour, later))
    start_ms, end_ms, after = later[0].start_ms, later[-1].start_ms, _level(later)
    by_day = defaultdict(list)
    for sample in earlier:
        if _hour(sample) in hours:
            by_day[(sample.start_ms - start_ms + HOUR_MS) // DAY_MS].append(sample.log_ms)
    days = [median(logs) for logs in by_day.values()]
    if days and after - median(days) < least_rise:
        return True
    # Runs of one day share its load, so many of them are no more evidence than that day.
    if MIN_EARLIER_SAMPLES <= len(days) <= len(earlier) / 2:
        later_days = 1 + (end_ms - start_ms) / DAY_MS
        spread = _spread([day - median(days) for day in days], COMMON_SPREAD_OF_DAYS)
        error = spread * math.sqrt(1 / len(days) + 1 / later_days)
        if after - median(days) < errors * error:
            return True
    week_ago = [
        s for s in earlier if start_ms - HOUR_MS / 2 < s.start_ms + WEEK_MS < end_ms + HOUR_MS / 2
    ]
    return bool(week_ago) and after - _level(week_ago) < (after - _level(earlier)) / 2


def _spread(deviations: Sequence[float], common: float) -> float:
    """A standard deviation that a full refresh or a quiet weekend raises only a little.

    A few values can be steady by chance, so their spread is raised towards the `common` one.
    """
    limit = max(OUTLIER, 2.5 * _MAD_TO_SPREAD * median(map(abs, deviations)))
    lowest = -min(limit, 2 * max(deviations))
    seen = math.sqrt(fmean(min(max(each, lowest), limit) ** 2 for each in deviations))
    seen = max(seen, LEAST_SPREAD)
    return max(seen, min(seen * (1 + 120 / len(deviations) ** 2), common))

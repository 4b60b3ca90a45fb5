"""Finds the cheapest configuration that meets the objective, among all that Databricks accepts.

There are some 100,000, and a few dozen are replayed. The rest cannot win, for one of two reasons.
Their least possible cost is above the best so far. Or they have less of something than one that
failed: more clusters, a longer auto-stop and a larger size never make statements wait longer.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cache, partial
from itertools import takewhile
from typing import TypeVar

import numpy as np

from exporter.features.sizing.replay.baseline import Model
from exporter.features.sizing.replay.configs import MAX_CLUSTERS, MAX_MIN_CLUSTERS, Setup
from exporter.features.sizing.replay.outcomes import ONE_DAY_MS, p95_seconds
from exporter.features.sizing.replay.prediction import Replay, Trial
from exporter.features.sizing.replay.records import NEAR_TIE, Option, Prediction, Search
from exporter.features.sizing.replay.runtimes import LIKELIEST, SLOWEST
from exporter.model.compiled import Floats
from exporter.model.errors import InputError
from exporter.model.units import HOUR_MS, MINUTE_MS, SECOND_MS, WEEK_MS, format_duration
from exporter.model.warehouse import NEVER_STOPS, SIZES, WarehouseType, step_size

AUTO_STOPS = (1, 2, 3, 5, 10, 20, 30, 45, 60, 90, 120, 240)
QUICK_STOP_SHARE = 0.5
"""Of the recommendation's cost: the most at which missing the objective is worth a word."""
SETTINGS = tuple(field.name for field in fields(Setup))

T = TypeVar("T")


def search(replay: Replay) -> Search:
    """Raises InputError. Nothing is tried when the model failed its check."""
    model, current = replay.model, replay.model.setup
    if (period := model.history.period.length_ms) < ONE_DAY_MS:
        raise InputError(
            f"Too little history to search: {format_duration(period)} under the current "
            "configuration. A search needs a day."
        )
    if model.meter.price(current) is None:
        raise InputError(f"There is no price for {current.warehouse_type} in pricing.list_price.")
    if not model.baseline.check.passed:
        return Search(model.baseline)

    costs = _Costs(replay)
    cheapest = safe = _Search(replay, costs, safely=False).best()
    if cheapest and replay.risk(cheapest):
        safe = _Search(replay, costs, safely=True).best()
    if safe and replay.trial(current).meets_objective:
        saving = costs.of(replay.trial(current)) - costs.of(replay.trial(safe))
        safe = safe if saving >= model.settings.min_weekly_saving else current
    if safe:
        _try_neighbours(replay, safe)
    other_types = tuple(_other_types(replay, safe)) if safe else ()
    return Search(
        baseline=model.baseline,
        tried=len(replay.trials),
        trade_off=_trade_off(
            replay, costs, {s.warehouse_type for s in (current, cheapest, safe) if s}
        ),
        cheapest=replay.predict(cheapest) if cheapest else None,
        recommended=replay.predict(safe) if safe else None,
        current=replay.option(current),
        other_types=other_types,
        untested_size=_untested_size(replay, safe) if safe else None,
        quick_stop=_quick_stop(replay, costs, safe) if safe else None,
        largest_step=costs.largest_step(safe) if safe else None,
        minutes_up=int.from_bytes(
            np.packbits(model.history.minutes_up((safe or current).auto_stop_minutes))
        ),
    )


class _Costs:
    """Weekly costs as the search compares them, and their lower bounds."""

    def __init__(self, replay: Replay) -> None:
        self._model, period = replay.model, replay.model.history.period
        # A statement that waits for its session can move, so only the others are counted on.
        at = replay.arrivals.at[np.isnan(replay.arrivals.gap_ms)]
        gaps = np.diff(np.clip(at, *period), append=period.end_ms)
        self._weeks = period.length_ms / WEEK_MS
        # A cached method would be a cycle, which keeps the replay's arrays until a collection.
        self._uptime_ms = cache(partial(_least_uptime_ms, replay.model, gaps))
        self._rates = cache(partial(_rate, replay.model))

    def of(self, trial: Trial) -> float:
        rate = self._model.pricing.dbus_per_hour[trial.setup.size]
        return (trial.outcome.dbus or 0) / rate * self._hourly(trial.setup) / self._weeks

    def floor(self, setup: Setup, work_ms: float = 0) -> float:
        """No replay of `setup` costs less, if its clusters have at least `work_ms` to do."""
        uptime_ms = self._uptime_ms(setup.auto_stop_minutes, setup.serverless)
        hours = max(uptime_ms * setup.min_clusters, work_ms) / HOUR_MS
        return hours * self._model.meter.scale * self._hourly(setup) / self._weeks

    def largest_step(self, target: Setup) -> str | None:
        current = self._model.setup

        def effect(name: str) -> float:
            stepped = replace(current, **{name: getattr(target, name)})
            return abs(self.floor(stepped) - self.floor(current))

        return max(_changed(current, target), key=effect, default=None)

    def _hourly(self, setup: Setup) -> float:
        return self._rates(setup.size, setup.warehouse_type)


def _rate(model: Model, size: str, kind: WarehouseType) -> float:
    """A machine's price is an assumption, so it counts only against leaving serverless."""
    setup = replace(model.setup, size=size, warehouse_type=kind)
    price = model.meter.price(setup)
    machines = model.pricing.machine_cost_per_hour(setup.size, setup.warehouse_type) or 0
    dbus = math.inf if price is None else model.pricing.dbus_per_hour[setup.size] * price
    return dbus + (machines if model.setup.serverless else 0)


def _least_uptime_ms(model: Model, gaps: Floats, auto_stop_minutes: int, serverless: bool) -> float:
    """Each arrival keeps the warehouse up until the next, or for its auto-stop."""
    idle_ms = auto_stop_minutes * MINUTE_MS or math.inf
    uptime_ms = float(np.minimum(gaps, idle_ms).sum())
    if model.bills_start_up:
        return uptime_ms
    starts = 1 + np.count_nonzero(gaps > idle_ms)
    return max(uptime_ms - starts * (10 * SECOND_MS if serverless else 5 * MINUTE_MS), 0)


class _Search:
    def __init__(self, replay: Replay, costs: _Costs, safely: bool) -> None:
        """`safely` also refuses any configuration whose range allows a cliff."""
        self._replay, self._costs, self._safely = replay, costs, safely
        self._model, self._current = replay.model, replay.model.setup
        self._accepted: dict[Setup, float] = {}
        self._bound = math.inf
        """What the cheapest so far costs, and the margin of a near tie."""
        self._alone = cache(partial(_run_times_alone, replay))

    def best(self) -> Setup | None:
        self._accepts(self._current)
        sizes = [size for size in SIZES if size in self._model.pricing.dbus_per_hour]
        smallest = bisect_left(sizes, True, key=self._is_quick_enough)
        for size in sizes[smallest:]:
            for kind in self._types(size):
                self._explore(Setup(size, kind, 1, MAX_CLUSTERS, NEVER_STOPS))
        return self._least_change() if self._accepted else None

    def _types(self, size: str) -> Iterator[WarehouseType]:
        """Classic runs statements slower by an amount that no replay shows, so none moves to it."""
        kinds = (self._current.warehouse_type, WarehouseType.SERVERLESS, WarehouseType.PRO)
        for kind in dict.fromkeys(kinds):
            if (size, kind) != (SIZES[-1], WarehouseType.CLASSIC):
                yield kind

    def _explore(self, roomy: Setup) -> None:
        """Takes from `roomy`, in turn, the minimum, auto-stop and maximum that it does not need."""
        stops = self._auto_stops(roomy)
        frugal = replace(roomy, auto_stop_minutes=stops[0])
        if self._costs.floor(frugal) > self._bound:
            return
        work_ms = self._alone(roomy.size)[1] / self._replay.behaviour(roomy).slots

        def is_affordable(count: int) -> bool:
            return self._costs.floor(replace(frugal, min_clusters=count), work_ms) <= self._bound

        minimums = takewhile(is_affordable, range(1, MAX_MIN_CLUSTERS + 1))
        counts = [replace(roomy, min_clusters=count) for count in minimums]
        # The shortest auto-stop often does, which spares a replay that never stops.
        fewest = roomy if counts and self._accepts(frugal) else _first(counts, self._accepts)
        for setup in counts[counts.index(fewest) :] if fewest else ():
            bound = self._bound
            choices = [replace(setup, auto_stop_minutes=minutes) for minutes in stops]
            affordable = [each for each in choices if self._costs.floor(each) <= self._bound]
            if found := _first(affordable, self._accepts):
                self._lower_maximum(found)
            # A higher minimum can pay only by allowing a lower maximum or a shorter auto-stop.
            if self._bound == bound and setup != fewest:
                break

    def _lower_maximum(self, setup: Setup) -> None:
        """Begins at the clusters that it used, since a higher maximum changes nothing."""
        peak = max(self._replay.trial(setup).peak_clusters, setup.min_clusters)
        counts = range(setup.min_clusters, MAX_CLUSTERS + 1)
        choices = [replace(setup, max_clusters=count) for count in counts]
        used = peak - setup.min_clusters + 1
        if not _first(choices[:used], self._accepts):
            _first(choices[used:], self._accepts)  # The range's worse end needs more.

    def _least_change(self) -> Setup:
        """Of the near ties. Undoing each step of the cheapest shows whether it earns its place."""
        current = self._current

        def change(setup: Setup) -> tuple[float, ...]:
            return (
                setup.warehouse_type != current.warehouse_type,
                len(_changed(current, setup)),
                abs(math.log2(setup.workers / current.workers)),
                abs(setup.min_clusters - current.min_clusters),
                abs(setup.max_clusters - current.max_clusters),
                self._accepted[setup],
            )

        def smallest() -> Setup:
            return min((s for s, cost in self._accepted.items() if cost <= self._bound), key=change)

        for name in SETTINGS:
            undone = replace(smallest(), **{name: getattr(current, name)})
            stops = self._auto_stops(undone)
            possible = (
                undone.min_clusters <= undone.max_clusters and undone.auto_stop_minutes in stops
            )
            if possible and self._costs.floor(undone) <= self._bound:
                self._accepts(undone)
        return smallest()

    def _auto_stops(self, setup: Setup) -> list[int]:
        """Shortest first. The current one may stay, even where it would not be advised."""
        current, shortest = self._current, setup.shortest_auto_stop
        if setup.serverless:
            shortest = self._model.settings.min_serverless_auto_stop_minutes
        minutes = {shortest, *(each for each in AUTO_STOPS if each > shortest)}
        if current.auto_stop_minutes >= shortest or setup.serverless == current.serverless:
            minutes.add(current.auto_stop_minutes)
        return [*sorted(minutes - {NEVER_STOPS}), NEVER_STOPS]

    def _accepts(self, setup: Setup) -> bool:
        trial = self._replay.trial(setup)
        if not trial.meets_objective or (self._safely and self._replay.risk(setup)):
            return False
        self._accepted[setup] = cost = self._costs.of(trial)
        self._bound = min(self._bound, cost * (1 + NEAR_TIE))
        return True

    def _is_quick_enough(self, size: str) -> bool:
        """Whether statements that never waited or shared a cluster would be."""
        replay = self._replay
        if SIZES.index(size) >= SIZES.index(self._current.size):
            return True
        p95, total_ms = self._alone(size)
        if p95 > replay.objective.p95_seconds:
            return False
        return not self._safely or (
            total_ms <= replay.cliff(replay.load.demand.run_ms.sum())
            and self._alone(size, SLOWEST)[0] <= replay.objective.p95_seconds
        )


def _run_times_alone(replay: Replay, size: str, end: int = LIKELIEST) -> tuple[float, float]:
    """Their p95 in seconds, and the milliseconds for which they hold slots."""
    run_ms = replay.run_times_alone(1 << SIZES.index(size), end)
    return p95_seconds(run_ms), float(run_ms.sum(where=~replay.arrivals.skips_queue))


def _first(choices: Sequence[T], passes: Callable[[T], bool]) -> T | None:
    """The first that passes, given that all after it do too. It is most often at an end."""
    if not choices or passes(choices[0]):
        return choices[0] if choices else None
    if not passes(choices[-1]):
        return None
    return choices[bisect_left(choices, True, 1, len(choices) - 1, key=passes)]


def _changed(old: Setup, new: Setup) -> list[str]:
    return [name for name in SETTINGS if getattr(old, name) != getattr(new, name)]


def _try_neighbours(replay: Replay, best: Setup) -> None:
    """They cannot win, but they show in the trade-off what a size more or less would bring."""
    for size in (step_size(best.size, -1), step_size(best.size, 1)):
        if size in replay.model.pricing.dbus_per_hour and size != SIZES[-1]:
            replay.trial(replace(best, size=str(size)))


def _untested_size(replay: Replay, best: Setup) -> Prediction | None:
    """Without task time, a warehouse that is far too large looks like one that is just right."""
    model, smaller = replay.model, step_size(best.size, -1)
    if model.history.knows_task_time or smaller not in model.pricing.dbus_per_hour:
        return None
    return replay.predict(replace(best, size=str(smaller)))


def _quick_stop(replay: Replay, costs: _Costs, best: Setup) -> Option | None:
    """Where statements are few and short, seconds of start-up break the objective.

    Days of idle time are then paid for to spare them, which the owner may not want.
    """
    settings, minutes = (
        replay.model.settings,
        replay.model.settings.min_serverless_auto_stop_minutes,
    )
    setup = replace(best, warehouse_type=WarehouseType.SERVERLESS, auto_stop_minutes=minutes)
    cost = costs.of(replay.trial(best))
    most = min(cost * QUICK_STOP_SHARE, cost - settings.min_weekly_saving)
    if costs.floor(setup) > most:
        return None
    trial = replay.trial(setup)
    is_slow = trial.outcome.p95_seconds > replay.objective.p95_seconds
    queues = replay.queue_wait(trial.outcome) > replay.objective.queue_seconds
    return replay.option(setup) if is_slow and not queues and costs.of(trial) <= most else None


def _other_types(replay: Replay, best: Setup) -> Iterator[Option]:
    """Types that are cheaper if machines cost what is assumed, and statements run as fast."""
    model, outcome = replay.model, replay.trial(best).outcome

    def hourly(setup: Setup) -> float:
        dbus = model.pricing.dbus_per_hour[setup.size] * (model.meter.price(setup) or math.inf)
        return dbus + (model.pricing.machine_cost_per_hour(setup.size, setup.warehouse_type) or 0)

    for kind in (WarehouseType.SERVERLESS, WarehouseType.CLASSIC):
        setup = replace(best, warehouse_type=kind)
        if setup.auto_stop_minutes:
            setup = replace(
                setup, auto_stop_minutes=max(setup.auto_stop_minutes, setup.shortest_auto_stop)
            )
        if hourly(setup) < hourly(best) and best.size != SIZES[-1]:
            trial = replay.trial(setup)
            saving = outcome.weekly_total - trial.outcome.weekly_total
            if trial.meets_objective and saving >= model.settings.min_weekly_saving:
                yield replay.option(setup)


def _trade_off(replay: Replay, costs: _Costs, types: set[WarehouseType]) -> tuple[Option, ...]:
    """Of trials that did the same, the one with the lowest maximum stands for them all."""

    def order(trial: Trial) -> tuple[float, float, int]:
        return costs.of(trial), trial.outcome.p95_seconds, trial.setup.max_clusters

    kept, quickest = [], math.inf
    for trial in sorted((t for t in replay.trials if t.setup.warehouse_type in types), key=order):
        if trial.outcome.p95_seconds < quickest * (1 - NEAR_TIE) and not trial.overflowed:
            setup, quickest = trial.setup, trial.outcome.p95_seconds
            if setup.max_clusters == MAX_CLUSTERS != replay.model.setup.max_clusters:
                setup = replace(setup, max_clusters=max(trial.peak_clusters, setup.min_clusters))
            kept.append(
                Option(setup.to_config(replay.model.name), trial.outcome, trial.meets_objective)
            )
    return tuple(kept)

"""Replays a load under other configurations, with a range around each result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from exporter.features.sizing.replay.baseline import Model
from exporter.features.sizing.replay.configs import Setup
from exporter.features.sizing.replay.engine import Behaviour, Run, documented
from exporter.features.sizing.replay.load import Load
from exporter.features.sizing.replay.outcomes import p95_seconds, weekly_saving
from exporter.features.sizing.replay.records import Option, Outcome, Prediction
from exporter.features.sizing.replay.runtimes import (
    LIKELIEST,
    QUICKEST,
    SLOWEST,
    after_start_ups,
    run_times,
)
from exporter.features.sizing.replay.wording import seconds_text
from exporter.model.compiled import Floats
from exporter.model.units import MINUTE_MS, SECOND_MS, format_dollars

TIMING_DOUBT = 1.5
"""The factor by which start-up and scaling may be quicker or slower than modelled."""
SLOT_DOUBT = 1.25
"""The same for how many statements a serverless cluster admits, on another size."""
CLIFF = 2
"""A range allows a cliff when its worse end uses this many times what the objective allows."""
CROSSING_DOUBT = 0.05
"""For each statement that a change takes past the p95's limit, this many more may follow."""
SQUEEZED_ONE_IN = 5
"""At most, of the statements that meet others and take over half of that limit."""


@dataclass(frozen=True, slots=True)
class Trial:
    """The figures of one replay."""

    setup: Setup
    outcome: Outcome
    overflowed: int
    peak_clusters: int
    longest_queue_seconds: float
    meets_objective: bool
    is_on_edge: bool
    """Whether a few more slow statements would break the objective. Only at the worse end."""


class Replay:
    """A load on the warehouse that `model` has learnt. By default, that warehouse's own load."""

    def __init__(self, model: Model, load: Load | None = None, accepted_p95: float = 0) -> None:
        """The objective starts from `accepted_p95` seconds, if statements take less today."""
        self.model, self._is_own = model, load is None
        self.load = model.load if load is None else load
        demand, clusters = self.load.demand, self.load.use.needed_clusters
        own_p95 = model.baseline.replayed.p95_seconds
        today = own_p95 if self._is_own else p95_seconds(demand.duration_ms)
        self.p95_seconds = max(today, accepted_p95)
        self.objective = model.objective(self.p95_seconds)
        self.arrivals = model.arrivals
        if not self._is_own:
            self.arrivals = self.load.arrivals._replace(
                awake_since=np.minimum(model.arrivals.awake_since, demand.at.min(initial=math.inf)),
                awake_clusters=model.arrivals.awake_clusters,
            )
        self._clusters_seen = (
            (int(clusters.min()), int(clusters.max())) if len(clusters) else (1, 1)
        )
        self._trials: dict[tuple[Setup, int], Trial] = {}
        # A cached method would be a cycle, which keeps the arrays until a collection.
        self._run_times = lru_cache(maxsize=4)(partial(_run_times_of, self.load))

    def run(self, setup: Setup, end: int = LIKELIEST) -> Run:
        """Each statement's times, and the clusters over time. `end` picks an end of the range."""
        model = self.model
        if self._is_own and setup == model.setup:
            return model.run
        behaviour = self.behaviour(setup, end)
        stops = end == SLOWEST and setup.auto_stop_minutes
        start_ups = (setup.auto_stop_minutes * MINUTE_MS, behaviour.start_up_ms) if stops else None
        run_ms = self._run_times(*self._sharing(setup), end, start_ups)
        arrivals = self.arrivals._replace(run_ms=run_ms)
        if setup.serverless != model.setup.serverless:
            arrivals = arrivals._replace(start_up_ms=np.full(len(self.load), math.nan))
        return model.simulate(arrivals, setup, behaviour)

    def trial(self, setup: Setup, end: int = LIKELIEST) -> Trial:
        if (setup, end) not in self._trials:
            self._trials[setup, end] = self._like_earlier(setup, end) or self._try(setup, end)
        return self._trials[setup, end]

    @property
    def trials(self) -> list[Trial]:
        """All that were made under the likeliest assumptions."""
        return [trial for (_, end), trial in self._trials.items() if end == LIKELIEST]

    def option(self, setup: Setup) -> Option:
        trial = self.trial(setup)
        return Option(setup.to_config(self.model.name), trial.outcome, trial.meets_objective)

    def predict(self, setup: Setup) -> Prediction:
        trial, check = self.trial(setup), self.model.baseline.check
        outcomes = [self.trial(setup, end).outcome for end in (LIKELIEST, QUICKEST, SLOWEST)]
        # With no bill, the error in queue time is the only sign of how well clusters are modelled.
        queue = 1 + (check.queue_error or 0)
        dbus = queue if check.dbu_error is None else 1 + check.dbu_error
        widen = dict.fromkeys(("dbus", "cost", "weekly_cost", "weekly_machine_cost"), dbus)
        widen |= {"queue_seconds": queue, "p95_queue_seconds": queue, "p95_seconds": self._p95_miss}
        if self._is_own and setup == self.model.setup:
            widen = {}
        low = _combined(outcomes, lambda name, values: min(values) / widen.get(name, 1))
        high = _combined(outcomes, lambda name, values: max(values) * widen.get(name, 1))
        return Prediction(
            config=setup.to_config(self.model.name),
            expected=trial.outcome,
            low=low,
            high=high,
            cost_basis=self.model.meter.cost_basis(setup),
            overflowed=trial.overflowed,
            meets_objective=trial.meets_objective,
            risk=self.risk(setup) if trial.meets_objective else None,
            weekly_saving=self._saving(trial.outcome),
            low_weekly_saving=self._saving(high),
            high_weekly_saving=self._saving(low),
            longest_queue_seconds=trial.longest_queue_seconds,
        )

    def risk(self, setup: Setup) -> str | None:
        """The cliff that a configuration's range allows, if any."""
        if self._is_own and setup == self.model.setup:
            return None
        # A percentile overlooks the few heavy statements that a warehouse may exist for.
        ran = self.load.demand.run_ms.sum() / SECOND_MS
        if (runs := self.trial(setup).outcome.run_seconds) > self.cliff(ran):
            return f"statements would run {runs / ran - 1:.0%} longer in all"
        for name, measure in (("mean", self._mean_wait), ("p95", attrgetter("p95_queue_seconds"))):
            wait, waited = (measure(self.trial(s).outcome) for s in (setup, self.model.setup))
            if wait > max(self.cliff(waited), self.objective.queue_seconds / CLIFF):
                return f"the {name} wait in the queue would grow to {seconds_text(wait)}"
        worst = self.trial(setup, SLOWEST)
        # Either end of the range is an ordinary outcome, so both must meet the objective. Only a
        # warehouse that already queues too long may take a chance.
        is_fine = self.trial(self.model.setup).meets_objective
        longest_wait = self.objective.queue_seconds * (1 if is_fine else CLIFF)
        if worst.overflowed or self.queue_wait(worst.outcome) > longest_wait:
            return f"statements could queue for {seconds_text(self.queue_wait(worst.outcome))}"
        if (longest := worst.outcome.p95_seconds) > self.objective.p95_seconds:
            return f"p95 duration could reach {seconds_text(longest)}"
        if worst.is_on_edge:
            limit = seconds_text(self.objective.p95_seconds)
            return f"a few more slow statements would take p95 duration past {limit}"
        saves, at_worst = self._saving(self.trial(setup).outcome), self._saving(worst.outcome)
        if self._is_own and is_fine and saves and at_worst and at_worst < 0 < saves:
            return f"it could cost {format_dollars(-at_worst)} a week more"
        return None

    def cliff(self, seconds: float) -> float:
        """Where a time that is `seconds` today has grown too far to risk."""
        return seconds * (1 + CLIFF * self.objective.max_slowdown)

    def queue_wait(self, outcome: Outcome) -> float:
        """The mean or the p95, whichever is longer: a p95 overlooks a rare but long backlog."""
        return max(outcome.p95_queue_seconds, self._mean_wait(outcome))

    def run_times_alone(self, workers: int, end: int) -> Floats:
        """With a cluster to each statement, which no configuration of that size can beat."""
        return _run_times_of(self.load, workers, math.inf, math.inf, 1, end)

    def behaviour(self, setup: Setup, end: int = LIKELIEST) -> Behaviour:
        model, usual_slots = self.model, self.model.settings.slots_per_cluster
        same_kind = setup.serverless == model.setup.serverless
        behaviour = model.behaviour if same_kind else documented(setup.serverless, usual_slots)
        slots = float(behaviour.slots)
        if end == SLOWEST and setup.workers < model.setup.workers and slots > usual_slots:
            # Serverless admits by resources, so slots beyond the usual may follow its size.
            slots = max(usual_slots, slots * setup.workers / model.setup.workers)
        if setup.serverless and not (same_kind and setup.size == model.setup.size):
            slots /= SLOT_DOUBT**end
        factor, start_up = TIMING_DOUBT**end, behaviour.start_up_ms * TIMING_DOUBT**end
        if same_kind and len(model.history.start_ups) and end != LIKELIEST:
            start_up = self._start_up_range[end == SLOWEST]
        return behaviour._replace(
            slots=math.ceil(slots),
            start_up_ms=start_up,
            patience_ms=behaviour.patience_ms * factor,
            launch_ms=behaviour.launch_ms * factor,
            shrink_ms=behaviour.shrink_ms / (factor if setup.serverless else 1),
        )

    def _mean_wait(self, outcome: Outcome) -> float:
        return outcome.queue_seconds / max(len(self.load), 1)

    def _try(self, setup: Setup, end: int) -> Trial:
        run, model = self.run(setup, end), self.model
        outcome = model.meter.replayed(run, model.billed(run), setup, self.load.demand.spilled)
        meets_objective = (
            not run.overflowed
            and self.queue_wait(outcome) <= self.objective.queue_seconds
            and outcome.p95_seconds <= self.objective.p95_seconds
        )
        peak = int(run.launched.levels.max(initial=0))
        is_on_edge = end == SLOWEST and meets_objective and self._is_on_edge(run)
        longest = float(run.queue_ms.max(initial=0)) / SECOND_MS
        return Trial(setup, outcome, run.overflowed, peak, longest, meets_objective, is_on_edge)

    def _is_on_edge(self, run: Run) -> bool:
        """A p95 jumps when one more statement passes it, as one that meets others may."""
        limit_ms, demand = self.objective.p95_seconds * SECOND_MS, self.load.demand
        duration_ms = run.cold_start_ms + run.queue_ms + run.run_ms
        slow = np.count_nonzero(duration_ms > limit_ms)
        spare = len(duration_ms) // 20 - slow
        if CROSSING_DOUBT * (slow - np.count_nonzero(demand.duration_ms > limit_ms)) <= spare:
            return False
        meets = np.maximum.accumulate(demand.at + duration_ms)[:-1] > demand.at[1:]
        near = (duration_ms > limit_ms / 2) & (duration_ms <= limit_ms)
        exposed = np.count_nonzero(near & (np.r_[meets, False] | np.r_[False, meets]))
        return bool(exposed // SQUEEZED_ONE_IN > spare)

    def _like_earlier(self, setup: Setup, end: int) -> Trial | None:
        """A maximum that is never reached makes no difference."""
        for (other, other_end), trial in self._trials.items():
            unreached = trial.peak_clusters <= setup.max_clusters < other.max_clusters
            if (
                unreached
                and other_end == end
                and other.size == setup.size
                and other == replace(setup, max_clusters=other.max_clusters)
                and self._sharing(other) == self._sharing(setup)
                and not (self._is_own and self.model.setup in (setup, other))
            ):
                return replace(trial, setup=setup)
        return None

    def _sharing(self, setup: Setup) -> tuple[int, int, int, int]:
        """All that run times depend on: workers, the range of clusters that share work, slots."""
        least, most = (
            min(max(n, setup.min_clusters), setup.max_clusters) for n in self._clusters_seen
        )
        return setup.workers, least, most, self.behaviour(setup).slots

    def _saving(self, after: Outcome) -> float | None:
        return weekly_saving(self.model.baseline.replayed, after)

    @cached_property
    def _start_up_range(self) -> list[float]:
        return [float(ms) for ms in np.percentile(self.model.history.start_ups, (10, 90))]

    @cached_property
    def _p95_miss(self) -> float:
        """The factor between the observed and the replayed p95 of the current configuration."""
        baseline = self.model.baseline
        low, high = sorted((baseline.observed.p95_seconds, baseline.replayed.p95_seconds))
        return high / low if low else 1.0


def _run_times_of(
    load: Load,
    workers: int,
    least: float,
    most: float,
    slots: int,
    end: int,
    start_ups: tuple[float, float] | None = None,
) -> Floats:
    """`start_ups` holds the auto-stop and the start-up time."""
    at, run_ms = load.demand.at, load.demand.run_ms
    begins = after_start_ups(at, run_ms, *start_ups) if start_ups else at
    return run_times(begins, run_ms, load.use, workers, least, most, slots, end)


def _combined(outcomes: Sequence[Outcome], pick: Callable[[str, list[float]], float]) -> Outcome:
    figures: dict[str, Any] = {}
    for name in (field.name for field in fields(Outcome) if field.name != "missing"):
        values = [getattr(outcome, name) for outcome in outcomes]
        figures[name] = None if None in values else pick(name, values)
    return Outcome(**figures)

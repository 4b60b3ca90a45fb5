"""What a replay of a warehouse's history takes, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from exporter.model.json import Hidden, Inline, Instant, Named, json_property
from exporter.model.units import SECOND_MS, format_duration
from exporter.model.warehouse import WarehouseConfig, WarehouseEvent

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float64]"
Ints: TypeAlias = "NDArray[np.int64]"

NEAR_TIE = 0.02
"""Costs or durations that differ by less than this share count as the same."""


@dataclass(frozen=True, slots=True)
class Bill:
    """What was billed from the start of a recording's period until `until_ms`, at list price."""

    dbus: float
    dollars: float | None
    until_ms: int


@dataclass(frozen=True, slots=True, eq=False)
class Statements:
    """Columns of the statement schema, of equal length. NaN stands for an unknown value."""

    start_ms: Floats
    duration_ms: Floats
    cold_start_ms: Floats
    queue_ms: Floats
    compile_ms: Floats
    execution_ms: Floats
    task_ms: Floats
    spilled_bytes: Floats
    read_bytes: Floats
    from_result_cache: Floats
    session: Ints
    """A hash of the session's id; 0 for none."""
    workload: Ints
    """An index into the recording's `workloads`."""


@dataclass(frozen=True, slots=True, eq=False)
class Recording:
    """The statements that arrived at one warehouse while it had one configuration."""

    start_ms: int
    end_ms: int
    config: WarehouseConfig
    statements: Statements
    events: tuple[WarehouseEvent, ...] = ()
    """With the last one before the period, if there is one."""
    bill: Bill | None = None
    workloads: Sequence[str | None] = (None,)


@dataclass(frozen=True, slots=True)
class Outcome:
    """How a period went, or would have gone. All but the percentiles are sums over it."""

    dbus: float | None
    queue_seconds: float
    cold_start_seconds: float
    p95_seconds: float
    p95_queue_seconds: float
    run_seconds: float
    spilling_run_seconds: float
    """The run time of the statements that spilled in the history."""
    cost: float | None
    """Dollars for the DBUs: billed when observed, and otherwise estimated."""
    weekly_cost: float | None
    """`cost` scaled to seven days. None when there is less than a day to scale."""
    weekly_machine_cost: float | None
    """What the cloud bills apart for a classic or pro warehouse's machines."""
    missing: Annotated[frozenset[str], Hidden] = frozenset()
    """The waits that the history does not give."""

    @property
    def weekly_total(self) -> float:
        """DBUs and machines, for comparing types."""
        return (self.weekly_cost or 0) + (self.weekly_machine_cost or 0)


@dataclass(frozen=True, slots=True)
class CostBasis:
    """How replayed DBUs were turned into dollars. The result is always an estimate."""

    price_per_dbu: float | None
    price_source: Literal["bill", "list_price"]
    machines_billed_apart: bool
    label: str


@dataclass(frozen=True, slots=True)
class BaselineFit:
    """How far the replay of the current configuration is from what happened."""

    passed: bool
    error: float | None
    """The larger of the two errors, as a share of what was observed."""
    margin: float
    queue_error: float | None
    """None when the history has no queue times."""
    dbu_error: float | None
    reason: str


@dataclass(frozen=True, slots=True)
class PricedOutcome:
    outcome: Annotated[Outcome, Inline]
    cost_basis: CostBasis


@dataclass(frozen=True, slots=True)
class Objective:
    queue_seconds: float
    """The most for both the mean and the p95 of the wait in the queue."""
    max_slowdown: float
    p95_seconds: float
    """The most for p95 duration, with both waits."""

    @json_property
    def sentence(self) -> str:
        wait, p95 = (format_duration(s * SECOND_MS) for s in (self.queue_seconds, self.p95_seconds))
        return (
            f"The objective: statements queue for at most {wait} (mean and p95), and p95 "
            f"duration grows by at most {self.max_slowdown:.0%}, to {p95}."
        )


@dataclass(frozen=True, slots=True)
class Baseline:
    """The replay of the current configuration, beside what was observed."""

    start_ms: Annotated[int, Instant]
    end_ms: Annotated[int, Instant]
    """The period that was replayed: the week, or what follows its last change of sizing."""
    billed_through_ms: Annotated[int | None, Instant]
    statements: int
    objective: Objective
    config: Annotated[WarehouseConfig, Named("current_config")]
    observed: Outcome
    replayed: Annotated[Outcome, Hidden]
    check: BaselineFit
    cost_basis: Annotated[CostBasis, Hidden]
    notes: tuple[str, ...]
    """What was learnt from the history, or assumed, in sentences."""

    @json_property
    def baseline(self) -> PricedOutcome:
        return PricedOutcome(self.replayed, self.cost_basis)


@dataclass(frozen=True, slots=True)
class Prediction:
    config: WarehouseConfig
    expected: Annotated[Outcome, Inline]
    low: Outcome
    high: Outcome
    cost_basis: CostBasis
    overflowed: int
    """Statements that would have found the queue full, and so failed."""
    meets_objective: bool
    risk: str | None
    """What could go badly wrong though the objective is met, as a clause."""
    weekly_saving: float | None
    """Against the current configuration. Below zero, it is a cost."""
    low_weekly_saving: float | None
    high_weekly_saving: float | None
    longest_queue_seconds: Annotated[float, Hidden] = 0


@dataclass(frozen=True, slots=True)
class WhatIf:
    verdict: str
    """The answer in words."""
    baseline: Annotated[Baseline, Inline]
    config: Annotated[WarehouseConfig, Named("candidate_config")]
    """The configuration that was asked about, with every value filled in."""
    candidate: Prediction | None
    """None when the baseline failed its check."""

    @json_property
    def reason(self) -> str | None:
        return None if self.candidate else self.baseline.check.reason


class ReplayFinding(StrEnum):
    HELPS = "helps"
    WOULD_NOT_HELP = "would_not_help"
    WOULD_CAUSE_QUEUEING = "would_cause_queueing"
    WOULD_BE_TOO_SLOW = "would_be_too_slow"
    UNCHECKED = "unchecked"


@dataclass(frozen=True, slots=True)
class ReplayCheck:
    """What the replay makes of a recommended configuration."""

    finding: ReplayFinding
    sentence: str
    prediction: Prediction | None = None

    @property
    def refutes_advice(self) -> bool:
        return self.finding not in (ReplayFinding.HELPS, ReplayFinding.UNCHECKED)


@dataclass(frozen=True, slots=True)
class Option:
    """One configuration that was tried, under the likeliest assumptions."""

    config: WarehouseConfig
    expected: Annotated[Outcome, Inline]
    meets_objective: bool


@dataclass(frozen=True, slots=True)
class Search:
    baseline: Annotated[Baseline, Inline]
    tried: int = 0
    """Configurations that were replayed. The others could not win."""
    trade_off: tuple[Option, ...] = ()
    """Cheapest first: those that none beats on both cost and p95 duration."""
    cheapest: Prediction | None = None
    """The cheapest that meets the objective. It can be the current configuration."""
    recommended: Annotated[Prediction | None, Hidden] = None
    """The cheapest that also has no `risk`, and is worth the change."""
    current: Annotated[Option | None, Hidden] = None
    other_types: Annotated[tuple[Option, ...], Hidden] = ()
    """`recommended` as another type, where that is cheaper only on trust."""
    untested_size: Annotated[Prediction | None, Hidden] = None
    """`recommended` a size smaller, where the history has no task time to judge that by."""
    quick_stop: Annotated[Option | None, Hidden] = None
    """`recommended` on serverless with the shortest auto-stop, where only starts rule that out."""
    largest_step: Annotated[str | None, Hidden] = None
    """The field of the configuration whose change does most to the cost."""
    minutes_up: Annotated[int, Hidden] = 0
    """A bit for each minute of the period in which `recommended` would be up."""


@dataclass(frozen=True, slots=True)
class ReplayResult:
    """All that the replay has to say of one warehouse."""

    advised: WarehouseConfig | None
    """What the sizing rules advise, which `verdict` is about."""
    search: Search | None = None
    verdict: ReplayCheck | None = None
    reason: str | None = None
    """Why there is no search."""
    estimated_weekly_cost: float | None = None

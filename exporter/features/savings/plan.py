"""Chooses among the options, so that no warehouse, and so no dollar, counts twice."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace

from exporter.features.health.figures import WarehouseFigures
from exporter.features.savings.records import Edit, Option, PlannedAction
from exporter.features.savings.subjects import waited, waiting_effect
from exporter.features.sizing.records import FLEET_ACTIONS, Action, Basis, WarehouseSizing
from exporter.features.sizing.replay.outcomes import weekly_saving
from exporter.features.sizing.replay.wording import listed, machines_effect, waiting_for_starts
from exporter.features.sizing.replay_advice import describe_steps
from exporter.model.units import format_whole_dollars
from exporter.model.warehouse import NEVER_STOPS, WarehouseKey, WarehouseType

SERVERLESS = WarehouseType.SERVERLESS


def resizing(figures: WarehouseFigures, sizing: WarehouseSizing) -> Option | None:
    """The warehouse's own recommendation, if that changes it and has a price."""
    advice, config = sizing.provisional or sizing.resizing, figures.config
    if not (config and advice.config and advice.weekly_saving is not None):
        return None
    saving, prediction = float(advice.weekly_saving), advice.replay and advice.replay.prediction
    waiting = "Its effect on waiting is not known, since no replay has checked it."
    if config.auto_stop_minutes == NEVER_STOPS and advice.target_auto_stop_minutes:
        start = "a few seconds" if advice.config.warehouse_type is SERVERLESS else "some minutes"
        waiting = f"A statement that finds it stopped waits {start} for it to start."
    evidence = advice.rationale
    if prediction and sizing.search and advice.basis is Basis.REPLAY:
        before, after = sizing.search.baseline.replayed, prediction.expected
        waiting = waiting_effect(waited(before), waited(after))
        evidence = f"{machines_effect(before, after)} {evidence}".lstrip()
    low, high = advice.low_weekly_saving, advice.high_weekly_saving
    return Option(
        action=advice.action,
        headline=f"On {config.name or figures.key.warehouse_id}, {advice.headline}",
        team=figures.team,
        current_weekly_cost=float(advice.current_weekly_cost or 0),
        weekly_saving=saving,
        low_saving=min(saving, 0) if low is None else low,
        high_saving=max(saving, 0) if high is None else high,
        evidence=evidence,
        waiting=waiting,
        warehouses=[Edit(figures.key, config, advice.config)],
    )


def quick_stop(figures: WarehouseFigures, sizing: WarehouseSizing) -> Option | None:
    """What it would save if the statements' owners accepted a few seconds' wait for a start."""
    config, search = figures.config, sizing.search
    quick = search and search.quick_stop
    if not (config and search and quick and sizing.resizing.basis is Basis.REPLAY):
        return None
    before, after = search.baseline.replayed, quick.expected
    saving, steps = weekly_saving(before, after) or 0, describe_steps(config, quick.config)
    return Option(
        action=Action.DECREASE_AUTO_STOP,
        headline=f"On {config.name or figures.key.warehouse_id}, {steps}",
        team=figures.team,
        current_weekly_cost=before.weekly_cost or 0,
        weekly_saving=saving,
        low_saving=saving,
        high_saving=saving,
        evidence="Most of its cost is idle time that spares few statements a start.",
        waiting=waiting_effect(waited(before), waited(after)),
        risk=waiting_for_starts(before.p95_seconds, after.p95_seconds),
        warehouses=[Edit(figures.key, config, quick.config)],
    )


def choose(
    resizings: Sequence[Option], others: Sequence[Option], least_saving: float
) -> list[PlannedAction]:
    """Each warehouse is resized, unless another option gains more. The largest gain goes first."""
    alone = {option.keys[0]: option.weekly_saving for option in resizings}
    chosen: list[Option] = []
    taken: set[WarehouseKey] = set()

    def gain(option: Option) -> float:
        return option.weekly_saving - sum(alone.get(key, 0) for key in option.keys)

    safe = [option for option in others if not option.risk]
    worthwhile = (option for option in safe if gain(option) >= least_saving)
    for option in (*sorted(worthwhile, key=lambda option: -gain(option)), *resizings):
        if taken.isdisjoint(option.keys):
            chosen.append(option)
            taken.update(option.keys)
    # A way to end a queue is worth knowing of, even when it saves nothing.
    for option in _best_first(safe):
        if option.action is Action.MOVE_WORKLOAD and taken.isdisjoint(option.keys):
            chosen.append(option)
            taken.update(option.keys)
    rest = _best_first(option for option in (*resizings, *others) if option not in chosen)
    return [
        PlannedAction(
            **{field.name: getattr(option, field.name) for field in fields(Option)},
            alternatives=[_instead(o, option, chosen) for o in rest if _rivals(o, option)],
        )
        for option in _best_first(chosen)
    ]


def _rivals(other: Option, action: Option) -> bool:
    """A risky change of settings is worth a word only if it saves more."""
    is_worse = other.risk and other.weekly_saving <= action.weekly_saving
    return other.keys[0] in action.keys and (other.action in FLEET_ACTIONS or not is_worse)


def _instead(other: Option, action: Option, chosen: Sequence[Option]) -> Option:
    """An alternative can seem the better one only because it takes another action's warehouse."""
    ruled_out = [o for o in chosen if o is not action and set(o.keys) & set(other.keys)]
    lost = sum(option.weekly_saving for option in ruled_out)
    if other.risk or lost <= 0:
        return other
    names = listed(f'"{option.headline}"' for option in ruled_out)
    return replace(other, risk=f"it rules out {names}, which saves {format_whole_dollars(lost)}")


def left_over(actions: Sequence[PlannedAction], others: Sequence[Option]) -> list[Option]:
    """The options with a risk that are no action's alternative."""
    taken = {key for action in actions for key in action.keys}
    return _best_first(option for option in others if option.risk and option.keys[0] not in taken)


def _best_first(options: Iterable[Option]) -> list[Option]:
    return sorted(options, key=lambda option: (-option.weekly_saving, option.keys))

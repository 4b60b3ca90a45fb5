"""Turns a search into a recommendation: its action, its confidence and its words."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace

from exporter.features.sizing.apply import changed_settings
from exporter.features.sizing.records import (
    Action,
    Alternative,
    Basis,
    Confidence,
    Recommendation,
)
from exporter.features.sizing.replay.outcomes import weekly_saving
from exporter.features.sizing.replay.records import (
    Baseline,
    Prediction,
    ReplayCheck,
    ReplayFinding,
    Search,
)
from exporter.features.sizing.replay.wording import (
    cost_effect,
    listed,
    movement,
    queueing,
    seconds_text,
    waiting_for_starts,
)
from exporter.features.sizing.settings import SizingThresholds
from exporter.model.units import DAY_MS, counted, format_dollars
from exporter.model.warehouse import SIZES, WarehouseConfig, WarehouseType
from exporter.model.wording import describe_config

HOPELESS = 2.5
"""Nobody would go as far as a configuration on which statements run this many times as long."""
NOTABLE_SPILL = 0.05
"""The share of run time that statements which spill must have, to be worth a sentence."""
PAGING_WAIT_SECONDS = 300
SMALL_ERROR = 0.1
WIDE_RANGE = 2
_RELIEFS = (
    Action.ADD_CLUSTERS,
    Action.UPSIZE,
    Action.SWITCH_TO_SERVERLESS,
    Action.INCREASE_AUTO_STOP,
)


def advise_by_replay(
    search: Search, config: WarehouseConfig, limits: SizingThresholds
) -> Recommendation:
    """For a search that passed its check. `config` is what a command would start from."""
    baseline = search.baseline
    # When only a risky configuration ends a queue, that is still better than the queue.
    best, cost = search.recommended or search.cheapest, baseline.replayed.weekly_cost
    stays = Recommendation(
        Action.NO_CHANGE,
        _confidence(search, best, limits),
        _rationale(search, best),
        estimated_weekly_cost=cost,
        basis=Basis.REPLAY,
        current_weekly_cost=cost,
        weekly_saving=0,
        low_weekly_saving=0,
        high_weekly_saving=0,
        start_ms=baseline.start_ms,
        end_ms=baseline.end_ms,
        alternatives=tuple(_alternatives(search, best)),
    )
    if best is None:
        return replace(stays, action=Action.OPTIMIZE_QUERIES)
    if best.config == baseline.config:
        return stays
    targets = changed_settings(baseline.config, best.config)
    action, steps = _named(search, best.config)
    return replace(
        stays,
        action=action,
        steps=steps,
        config=_applied(config, targets),
        target_size=targets.size,
        target_min_clusters=targets.min_clusters,
        target_max_clusters=targets.max_clusters,
        target_auto_stop_minutes=targets.auto_stop_minutes,
        target_warehouse_type=targets.warehouse_type,
        estimated_weekly_cost=best.expected.weekly_cost,
        weekly_saving=best.weekly_saving,
        low_weekly_saving=best.low_weekly_saving,
        high_weekly_saving=best.high_weekly_saving,
        cost_note=cost_effect(baseline.replayed, best),
        replay=ReplayCheck(ReplayFinding.HELPS, _effect(baseline, best), best),
    )


def _applied(config: WarehouseConfig, targets: WarehouseConfig) -> WarehouseConfig:
    advised = replace(config, **{k: v for k, v in asdict(targets).items() if v is not None})
    # The minimum that was replayed can be one that the waits showed, and not the configured one.
    if advised.min_clusters and advised.max_clusters:
        return replace(advised, min_clusters=min(advised.min_clusters, advised.max_clusters))
    return advised


def _steps(old: WarehouseConfig, new: WarehouseConfig) -> dict[str, tuple[Action, str]]:
    """For each setting that changes, the action and how to say it."""
    changed, steps = changed_settings(old, new), {}
    if kind := changed.warehouse_type:
        serverless = kind == WarehouseType.SERVERLESS
        action = Action.SWITCH_TO_SERVERLESS if serverless else Action.SWITCH_TO_PRO
        steps["warehouse_type"] = action, f"switch to {kind}"
    if changed.size and old.size:
        larger = SIZES.index(changed.size) > SIZES.index(old.size)
        action = Action.UPSIZE if larger else Action.DOWNSIZE
        steps["size"] = action, f"{action} to {changed.size}"
    for name, end in (("min_clusters", "minimum"), ("max_clusters", "maximum")):
        if count := getattr(changed, name):
            more = count > (getattr(old, name) or 1)
            action = Action.ADD_CLUSTERS if more else Action.REMOVE_CLUSTERS
            steps[name] = action, f"{'raise' if more else 'lower'} {end} clusters to {count}"
    if (least := changed.min_clusters) and (most := changed.max_clusters):
        clusters = counted(most, "cluster") if least == most else f"{least} to {most} clusters"
        steps["min_clusters"] = steps["min_clusters"][0], f"run {clusters}"
        del steps["max_clusters"]
    if (minutes := changed.auto_stop_minutes) is not None:
        longer = (minutes or math.inf) > (old.auto_stop_minutes or math.inf)
        action = Action.INCREASE_AUTO_STOP if longer else Action.DECREASE_AUTO_STOP
        words = f"stop after {minutes} idle min" if minutes else "never stop"
        steps["auto_stop_minutes"] = action, words
    return steps


def describe_steps(old: WarehouseConfig, new: WarehouseConfig) -> str:
    """Such as "downsize to Small and stop after 5 idle min". The two must differ."""
    return listed(words for _, words in _steps(old, new).values())


def _named(search: Search, target: WarehouseConfig) -> tuple[Action, str]:
    """The largest step is the one that ends a queue or, with none, does most to the cost."""
    steps = _steps(search.baseline.config, target)
    actions = [action for action, _ in steps.values()]
    largest = steps.get(search.largest_step or "", (actions[0],))[0]
    if search.current and not search.current.meets_objective:
        largest = next((action for action in _RELIEFS if action in actions), largest)
    said = listed(words for _, words in sorted(steps.values(), key=lambda s: s[0] != largest))
    if largest in (both := {Action.UPSIZE, Action.ADD_CLUSTERS}) and both <= set(actions):
        largest = Action.UPSIZE_AND_SCALE
    return largest, said


def _confidence(search: Search, best: Prediction | None, limits: SizingThresholds) -> Confidence:
    """High needs a close replay of enough history, and a range that holds no surprise."""
    baseline = search.baseline
    days = (baseline.end_ms - baseline.start_ms) / DAY_MS
    if baseline.statements < limits.min_queries or days < limits.sustained_days:
        return Confidence.LOW
    if best is None or best.risk:
        return Confidence.LOW
    low, high = best.low, best.high
    holds = high.p95_queue_seconds <= baseline.objective.queue_seconds
    holds &= (high.cost or 0) <= WIDE_RANGE * (low.cost or 0)
    enough = baseline.statements >= limits.high_confidence_queries
    enough &= days >= limits.high_confidence_days
    close = (baseline.check.error or 0) <= SMALL_ERROR
    withheld = best.config == baseline.config and search.cheapest and search.cheapest.risk
    withheld = withheld or search.untested_size
    return Confidence.HIGH if holds and enough and close and not withheld else Confidence.MEDIUM


def _rationale(search: Search, best: Prediction | None) -> str:
    baseline, before = search.baseline, search.baseline.replayed
    days = round((baseline.end_ms - baseline.start_ms) / DAY_MS, 1)
    period = "a day" if days == 1 else f"{days:g} days"
    replay = f"a replay of {counted(baseline.statements, 'statement')} over {period}"
    if best is None:
        return (
            f"Statements queued for {seconds_text(before.queue_seconds)} in all. In {replay}, no "
            "configuration meets the objective, so tune or move the workloads that cause the queue."
        )
    further = search.cheapest if search.cheapest and search.cheapest.config != best.config else None
    could_be_less = search.untested_size or (further and further.risk)
    which = "the cheapest safe" if could_be_less else "the cheapest"
    if best.config != baseline.config:
        sentences = [f"In {replay}, this is {which} configuration that meets the objective."]
        sentences.append(_effect(baseline, best))
    elif further and not further.risk:
        saving = format_dollars(further.weekly_saving or 0)
        sentences = [f"In {replay}, the most to save is {saving} a week: not worth a restart."]
    else:
        sentences = [f"In {replay}, it already has {which} configuration that meets the objective."]
    if best.risk:
        sentences.append(f"Watch it afterwards: {best.risk}.")
    if search.untested_size:
        sentences.append(_how_to_test(search.untested_size))
    elif further and further.risk and further.expected.run_seconds < HOPELESS * before.run_seconds:
        sentences.append(_how_far(further.config, further.weekly_saving, best, further.risk))
    return " ".join(sentences)


def _effect(baseline: Baseline, best: Prediction) -> str:
    before, after = baseline.replayed, best.expected
    p95 = movement("p95 duration", before.p95_seconds, after.p95_seconds)
    if seconds_text(best.high.p95_seconds) != seconds_text(after.p95_seconds):
        p95 += f" ({seconds_text(best.high.p95_seconds)} at worst)"
    sentences = [f"With it, {p95}, and {queueing(before, after)}."]
    # The objective is about typical statements, and these two are the ones that it overlooks.
    spilling = before.spilling_run_seconds, after.spilling_run_seconds
    is_resized = best.config.size != baseline.config.size
    if is_resized and before.spilling_run_seconds > NOTABLE_SPILL * before.run_seconds:
        sentences.append(f"{movement('The run time of statements that spill', *spilling)}.")
    if best.longest_queue_seconds > PAGING_WAIT_SECONDS:
        longest = seconds_text(best.longest_queue_seconds)
        sentences.append(f"The longest wait would be {longest}, so it may still page.")
    return " ".join(sentences)


def _how_far(config: WarehouseConfig, saving: float | None, best: Prediction, risk: str) -> str:
    less = format_dollars((saving or 0) - (best.weekly_saving or 0))
    return (
        f"One could go as far as {describe_config(config)}. "
        f"That would cost {less} a week less, but {risk}."
    )


def _how_to_test(smaller: Prediction) -> str:
    saving, slowest = smaller.high_weekly_saving or 0, seconds_text(smaller.high.p95_seconds)
    return (
        "The history has no task time, so it cannot show whether a smaller size would do. "
        f"Export total_task_duration_ms too, or try {smaller.config.size} for a day: that would "
        f"save up to {format_dollars(saving)} a week, but p95 duration could reach {slowest}."
    )


def _alternatives(search: Search, best: Prediction | None) -> Iterator[Alternative]:
    if best is None:
        return
    furthest, before = search.cheapest, search.baseline.replayed
    if smaller := search.untested_size:
        saving, sentence = smaller.weekly_saving or 0, _how_to_test(smaller)
        yield Alternative(Action.DOWNSIZE, saving, smaller.config, sentence)
    elif furthest and furthest is not best and furthest.risk:
        action, _ = _named(replace(search, largest_step="size"), furthest.config)
        sentence = _how_far(furthest.config, furthest.weekly_saving, best, furthest.risk)
        yield Alternative(action, furthest.weekly_saving or 0, furthest.config, sentence)
    if quick := search.quick_stop:
        risk = waiting_for_starts(before.p95_seconds, quick.expected.p95_seconds)
        saving = weekly_saving(before, quick.expected) or 0
        sentence = _how_far(quick.config, saving, best, risk)
        yield Alternative(Action.DECREASE_AUTO_STOP, saving, quick.config, sentence)
    more = "a further " if (best.weekly_saving or 0) > 0 else ""
    for other in search.other_types:
        further, kind = (
            best.expected.weekly_total - other.expected.weekly_total,
            other.config.warehouse_type,
        )
        sentence = (
            f"As {describe_config(other.config)}, it would save {more}"
            f"{format_dollars(further)} a week, counting cloud machines at pricing.machine_price."
        )
        if kind == WarehouseType.CLASSIC:
            sentence += " Classic lacks features and can be slower, which no replay shows."
        if further > 0:
            saving = (best.weekly_saving or 0) + further
            yield Alternative(f"switch_to_{kind}", saving, other.config, sentence)

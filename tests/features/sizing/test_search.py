import gc
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from benchmarks import fleets
from exporter.features.sizing.replay.answers import survey
from exporter.features.sizing.replay.baseline import Model
from exporter.features.sizing.replay.configs import Setup
from exporter.features.sizing.replay.prediction import Replay
from exporter.features.sizing.replay.records import ReplayFinding
from exporter.features.sizing.replay.search import NEAR_TIE
from exporter.features.sizing.replay.verdict import verdict_on
from exporter.features.sizing.replay_advice import advise_by_replay
from exporter.features.sizing.settings import SizingThresholds
from exporter.model.warehouse import SIZES, WarehouseConfig
from tests.features.sizing.simulators import (
    DAY,
    DEFAULTS,
    HOUR,
    MINUTE,
    SECOND,
    config,
    fixed_slot_waits,
    poisson,
    recording,
)

SETTINGS, PRICING = DEFAULTS


def steady(load, cores_used, clusters=(1, 1), **columns):
    at, run = poisson(1, int(load * 1600), load, MINUTE)
    queue = fixed_slot_waits(at, run, 10 * clusters[0])
    return recording(
        config(clusters=clusters), at, run, queue=queue, task_ms=run * cores_used, **columns
    )


def spaced(gap_ms, auto_stop, cold=4 * MINUTE, **options):
    at = np.arange(0, 2 * DAY, gap_ms)
    return recording(config(auto_stop=auto_stop), at, SECOND, cold=cold, **options)


@pytest.mark.parametrize(
    ("history", "change", "finding", "words"),
    [
        (steady(9, 1), {"max_clusters": 3}, ReplayFinding.HELPS, "queueing goes from"),
        (steady(3, 0.5), {"size": "X-Small"}, ReplayFinding.HELPS, "saves 50%"),
        (
            steady(4, 6),
            {"size": "X-Small"},
            ReplayFinding.WOULD_CAUSE_QUEUEING,
            "would cause queueing",
        ),
        (steady(0.2, 28), {"size": "X-Small"}, ReplayFinding.WOULD_BE_TOO_SLOW, "the 25% allowed"),
        (steady(2, 14, spilled_bytes=1e9), {"size": "Medium"}, ReplayFinding.HELPS, "that spill"),
        (
            steady(2, 0.2, spilled_bytes=1e9),
            {"size": "Medium"},
            ReplayFinding.WOULD_NOT_HELP,
            "spill",
        ),
        (steady(2, 1), {"max_clusters": 3}, ReplayFinding.WOULD_NOT_HELP, "queueing stays at 0 s"),
        (spaced(HOUR, 45), {"auto_stop_minutes": 30}, ReplayFinding.HELPS, "saves 31%"),
        (
            spaced(5 * MINUTE, 45, 0),
            {"auto_stop_minutes": 30},
            ReplayFinding.WOULD_NOT_HELP,
            "DBUs go",
        ),
        (
            spaced(HOUR, 10),
            {"auto_stop_minutes": 20},
            ReplayFinding.WOULD_NOT_HELP,
            "cold-start time",
        ),
        (
            spaced(20 * MINUTE, 10),
            {"auto_stop_minutes": 20},
            ReplayFinding.HELPS,
            "cold-start time",
        ),
        (spaced(HOUR, 10), {"warehouse_type": "serverless"}, ReplayFinding.HELPS, "to 3.2 min"),
        (
            spaced(HOUR, 10, queue=MINUTE),
            {"max_clusters": 3},
            ReplayFinding.UNCHECKED,
            "margin is 25%",
        ),
        (spaced(HOUR, 10), {"max_clusters": 99}, ReplayFinding.UNCHECKED, "from 1 to 40"),
        (spaced(HOUR, 10), {"size": "Small"}, ReplayFinding.UNCHECKED, "no change"),
        # Stopped by hand: the replay has none of these cold starts, so it cannot object.
        (
            spaced(HOUR, 120),
            {"auto_stop_minutes": 130},
            ReplayFinding.UNCHECKED,
            "lacks the cold-start",
        ),
    ],
)
def test_verdict(history, change, finding, words):
    verdict = verdict_on(Replay(Model(history, *DEFAULTS)), WarehouseConfig(**change))
    assert (verdict.finding, words in verdict.sentence) == (finding, True), verdict.sentence
    assert verdict.refutes_advice == finding.startswith("would")


def test_verdict_keeps_the_minimum_that_the_action_keeps():
    replay = Replay(Model(steady(18, 1, (2, 2)), *DEFAULTS))
    verdict = verdict_on(replay, WarehouseConfig(max_clusters=4))
    assert verdict.prediction.config.min_clusters == 2


def search(history, **settings):
    return survey(history, None, replace(SETTINGS, **settings), PRICING).search


def test_size_and_clusters_go_all_the_way_in_one_step():
    history = replace(steady(3, 0.2, (2, 2)), config=config("serverless", "X-Large", (2, 2)))
    best = search(history).recommended
    assert (best.config.size, best.config.min_clusters) == ("2X-Small", 1)
    assert best.low_weekly_saving <= best.weekly_saving <= best.high_weekly_saving


def test_a_setting_that_saves_nothing_stays_as_it_is():
    current = config("serverless", clusters=(1, 7), auto_stop=45)
    history = recording(current, np.arange(0, DAY, MINUTE), SECOND, period=DAY, task_ms=10)
    assert search(history).recommended.config == replace(history.config, size="2X-Small")


def test_the_objective_decides_the_cheapest():
    history = steady(9, 3)
    strict = search(history, queue_objective_seconds=1)
    lax = search(history, queue_objective_seconds=3600)
    assert strict.cheapest.expected.p95_queue_seconds <= 1 < lax.cheapest.expected.p95_queue_seconds
    assert strict.cheapest.expected.cost > lax.cheapest.expected.cost
    assert len(lax.trade_off) > 2
    for cheaper, dearer in pairwise(option.expected for option in lax.trade_off):
        assert cheaper.cost <= dearer.cost
        assert cheaper.p95_seconds > dearer.p95_seconds


def test_cold_starts_count_against_a_short_auto_stop():
    best = search(spaced(25 * MINUTE, 45, cold=0, task_ms=10)).recommended
    assert best.expected.cold_start_seconds == 0


def hourly(kind="serverless", size="Large", cores_used=1, run=MINUTE, **columns):
    at, cold = np.arange(0, 7 * DAY, HOUR), 4 * SECOND if kind == "serverless" else 4 * MINUTE
    columns = {"task_ms": np.multiply(run, cores_used)} | columns
    return recording(config(kind, size), at, run, cold=cold, period=7 * DAY, **columns)


@pytest.mark.parametrize(
    ("allowed", "minutes"), [({}, 5), ({"min_serverless_auto_stop_minutes": 1}, 1)]
)
def test_serverless_stops_no_sooner_than_the_setting_allows(allowed, minutes):
    assert search(hourly(), **allowed).recommended.config.auto_stop_minutes == minutes


def test_pro_moves_to_serverless_only_when_its_dbus_alone_cost_less():
    assert search(hourly("pro")).recommended.config.warehouse_type == "serverless"
    always_on = search(steady(3, 0.2))
    assert always_on.recommended.config.warehouse_type == "pro"
    assert [other.config.warehouse_type for other in always_on.other_types] == [
        "serverless",
        "classic",
    ]


def test_it_stops_short_of_a_cliff_and_says_how_far_one_could_go():
    found = search(hourly(cores_used=24))
    assert (found.recommended.config.size, found.recommended.risk) == ("Medium", None)
    assert found.cheapest.config.size == "Small"
    assert "p95 duration could reach" in found.cheapest.risk


@pytest.mark.parametrize(("run_ms", "is_offered"), [(SECOND, True), (100, False)])
def test_a_size_on_which_statements_run_many_times_as_long_is_not_offered(run_ms, is_offered):
    history = hourly(cores_used=48, run=run_ms)
    found = search(history)
    assert ("63% longer" if is_offered else "501% longer") in found.cheapest.risk
    assert ("One could go as far as" in rationale_of(history)) is is_offered


def rationale_of(history):
    return advise_by_replay(search(history), history.config, SizingThresholds()).rationale


def test_a_downsize_says_what_becomes_of_statements_that_spill():
    assert "The run time of statements that spill" in rationale_of(hourly(spilled_bytes=1e6))
    assert "spill" not in rationale_of(hourly())


def test_a_long_wait_that_the_objective_overlooks_is_named():
    steadily = np.arange(0, 2 * DAY, 10 * SECOND)
    at = np.sort(np.concatenate([steadily, np.full(150, DAY + 1)]))
    run = np.where(at == DAY + 1, 10 * MINUTE, SECOND)
    queue = fixed_slot_waits(at, run, 10)
    history = recording(config(), at, run, queue=queue, task_ms=run / 10)
    assert "so it may still page" in rationale_of(history)
    assert "page" not in rationale_of(hourly())


def test_a_history_that_is_cut_off_costs_no_more_than_a_week_can():
    at = np.arange(0, 2 * DAY, MINUTE)
    history = recording(config("pro", "Large"), at, SECOND, period=at[-1] + 1)
    week = 168 * PRICING.dbus_per_hour["Large"] * PRICING.dbu_price("pro")
    assert search(history).baseline.replayed.weekly_cost == pytest.approx(week, rel=1e-4)


def test_a_few_heavy_statements_are_not_sacrificed_because_the_p95_hides_them():
    heavy = np.arange(168) % 24 == 0
    history = hourly(run=np.where(heavy, 20 * MINUTE, SECOND), cores_used=np.where(heavy, 128, 1))
    assert search(history).recommended.config.size == "Large"


def test_a_saving_that_is_not_worth_a_restart_changes_nothing():
    history = hourly(size="2X-Small")
    assert search(history).recommended.config.auto_stop_minutes == 5
    assert search(history, min_weekly_saving=50).recommended.config == history.config


def test_a_search_frees_its_arrays_without_a_collection():
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(each, Model) for each in gc.get_objects())
        assert search(hourly(cores_used=24)).recommended
        assert sum(isinstance(each, Model) for each in gc.get_objects()) == before
    finally:
        gc.enable()


def test_failed_check_searches_nothing():
    result = survey(spaced(HOUR, 10, queue=MINUTE), WarehouseConfig(max_clusters=3), *DEFAULTS)
    assert (result.search.tried, result.search.recommended) == (0, None)
    assert result.verdict.finding == ReplayFinding.UNCHECKED


def test_search_needs_a_day():
    result = survey(recording(config(), np.arange(9) * HOUR, SECOND), None, *DEFAULTS)
    assert "A search needs a day" in result.reason


@pytest.mark.parametrize("warehouse", list(fleets.fleet(5, 6)), ids=lambda w: w.habit)
def test_pruning_loses_nothing_that_trying_everything_finds(warehouse):
    history = fleets.recording(warehouse)
    replay, found = Replay(Model(history, *DEFAULTS)), search(history)
    kind = history.config.warehouse_type
    grid = product(SIZES[:7], ((1, 1), (1, 3), (2, 2)), (5, 10, 30, 120)[kind == "pro" :])
    trials = [replay.trial(Setup(size, kind, *clusters, stop)) for size, clusters, stop in grid]
    least = min(trial.outcome.cost for trial in trials if trial.meets_objective)
    assert found.cheapest.expected.cost <= least * (1 + NEAR_TIE)


def test_a_simulated_fleet_saves_most_of_what_it_could_and_none_is_worse_off():
    judgements = [fleets.judge(warehouse) for warehouse in fleets.fleet(3, 12)]
    assert fleets.share_captured(judgements) >= 0.9
    assert not [j.warehouse.config for j in judgements if j.is_worse_off]


@pytest.mark.parametrize(("seed", "number"), [(601, 14), (664, 6), (794, 0)])
def test_a_p95_that_a_few_more_statements_would_break_is_a_risk(seed, number):
    """In each, statements are squeezed by others a little more than the worst case has it."""
    warehouse = list(fleets.fleet(seed, 24))[number]
    advised = search(fleets.recording(warehouse)).recommended.config
    before, after = (fleets.week(warehouse, each) for each in (warehouse.config, advised))
    assert after.meets_objective(before)
    assert after.cost < before.cost

"""The statistics alone, on simulated run times. `benchmarks/slowdowns.py` gives the full rates."""

import numpy as np
import pytest

from exporter.features.slowdowns.steps import find_step, has_changed
from exporter.model.units import HOUR_MS
from tests.features.slowdowns.noise import NOISES, SETTINGS, false_alarms, found, model

HOURLY, NIGHTLY = 1, 24
USUAL_NOISES = ["10%", "20%", "heavy tails", "busy and quiet days", "office hours 3 times as slow"]


@pytest.mark.parametrize(("seed", "noise"), list(enumerate(USUAL_NOISES)))
def test_a_steady_fleet_of_1000_nightly_models_raises_nothing(seed, noise):
    assert false_alarms(seed, noise, NIGHTLY, models=1000, days=1) == 0


@pytest.mark.parametrize("noise", NOISES)
def test_steady_hourly_models_raise_nothing(noise):
    assert false_alarms(0, noise, HOURLY, models=5, days=1) == 0


@pytest.mark.parametrize("noise", USUAL_NOISES)
@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize(("every_hours", "within"), [(HOURLY, 5), (NIGHTLY, 2)])
def test_five_times_slower_is_found_in_time(noise, edited, every_hours, within):
    assert found(1, noise, every_hours, 20, within, edited=edited) >= 19


@pytest.mark.parametrize(("every_hours", "slow_runs"), [(HOURLY, 3), (NIGHTLY, 1)])
def test_a_passing_bad_spell_is_none(every_hours, slow_runs):
    assert found(0, "10%", every_hours, 20, slow_runs, factor=20) == 0


def test_sql_that_keeps_changing_was_not_edited():
    assert has_changed("ababcc", "defadbcefa") is None
    assert has_changed("aaaaaa", "bbbbbcccbb") is True
    assert has_changed("ababab", "ababababab") is False


@pytest.mark.parametrize(("factor", "slow_runs"), [(5, 5), (5, 100), (2, 24), (1.7, 72)])
def test_it_has_its_size_and_start(factor, slow_runs):
    samples = model(np.random.default_rng(0), "10%", HOURLY, 192, slow_runs, factor)
    step = find_step(samples, SETTINGS)
    assert step.start_ms == pytest.approx(samples[-slow_runs].start_ms, abs=HOUR_MS)
    assert step.after_ms / step.before_ms == pytest.approx(factor, rel=0.1)

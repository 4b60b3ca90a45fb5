"""Slowdowns in one report, from exports whose story is known."""

import random
from datetime import timedelta

import pytest

from tests.support.exports import (
    DAY,
    END,
    HOUR,
    configured,
    export,
    insights,
    ran,
    report_once,
    reported,
)
from tests.support.fleet import END_MS, FLEET, fleet_files

GIB = 2**30


def dbt(name, ago, seconds, sql="CREATE TABLE {} AS SELECT a FROM raw", redacted=False, **columns):
    comment = f'/* {{"app": "dbt", "node_id": "model.shop.{name}"}} */ '
    if redacted:
        return ran(ago, seconds, "<REDACTED>", query_tags=f'{{"@@dbt_model_name": "{name}"}}')
    return ran(ago, seconds, comment + sql.format(name), **columns)


def runs(every, slow_runs, days=8):
    """How long ago each run began, and whether it is one of the slow ones."""
    return [(n * every + HOUR // 2, n < slow_runs) for n in range(days * DAY // every)]


def slowdowns(report):
    """The evidence by the last part of the owner's name."""
    found = insights(report, "slowdown")
    by_name = {each["owner"].replace(":", ".").split(".")[-1]: each["evidence"] for each in found}
    assert len(by_name) == len(found)
    return by_name


@pytest.mark.parametrize("redacted", [False, True])
def test_the_fleet_has_three_and_no_others(tmp_path, redacted):
    folder = fleet_files(tmp_path, redacted=True) if redacted else FLEET
    found = slowdowns(report_once({"from_path": folder}, END_MS))
    starts = {"edited": "11-29 19:00", "recent": "11-30 19:00", "lasting": "11-26 20:00"}
    assert found.keys() == starts.keys()
    for name, start in starts.items():
        assert found[name].startswith(f"Since 2026-{start} UTC, a typical run of dbt model ")
        assert ("its SQL changed" in found[name]) == (name == "edited" and not redacted)
        assert ("does not tell whether its SQL" in found[name]) == redacted


def test_the_text_report_names_them(cli, tmp_path):
    history = [dbt("orders", ago, 500 if is_slow else 100) for ago, is_slow in runs(HOUR, 8)]
    done = cli("report", "--from", export(tmp_path, history))
    assert "\n1 slowdown\n" in done.stdout
    assert "5.0× the 100.0 s that it took before" in " ".join(done.stdout.split())


def test_hourly_and_nightly_models_among_1000_steady_ones(tmp_path):
    dice = random.Random(0)
    history, expected = [], set()
    for every, within in ((HOUR, 5), (DAY, 2)):
        for form in ("same", "edited", "redacted"):
            expected.add(name := f"{form}_{every}")
            for ago, slow in runs(every, within):
                edit = " WHERE b" * (slow and form == "edited")
                seconds = 60 * (5 if slow else 1) * dice.lognormvariate(0, 0.1)
                # The helper statements of a run must not water its slowdown down.
                history += [
                    dbt(name, ago + 2, 0.4, "CREATE VIEW {}_tmp AS FROM raw", form == "redacted"),
                    dbt(name, ago, seconds, "CREATE TABLE {} AS FROM t" + edit, form == "redacted"),
                ]
    for n in range(1000):
        usual, spread = dice.uniform(5, 600), dice.uniform(0.05, 0.3)
        history += [
            dbt(f"m{n}", ago, usual * dice.lognormvariate(0, spread))
            for ago, _ in runs(HOUR if n < 50 else DAY, 0)
        ]
    assert slowdowns(reported(export(tmp_path, history))).keys() == expected


def test_it_says_what_changed(tmp_path):
    def model(name, **slow_columns):
        usual = {"read_bytes": GIB, "dbsql_version": "2026.10"}
        return [
            dbt(name, ago, 300, **usual | slow_columns) if slow else dbt(name, ago, 60, **usual)
            for ago, slow in runs(HOUR, 6)
        ]

    history = [
        *model("nothing"),
        *model("grown", read_bytes=9 * GIB),
        *model("upgraded", dbsql_version="2026.15", sql="CREATE TABLE {} AS FROM other"),
        *(row | {"warehouse_id": "w2"} for row in model("downsized")),
    ]
    resize = {"warehouse_size": "X_SMALL", "change_time": END - timedelta(hours=6)}
    configs = [configured(), configured(warehouse_id="w2"), configured(warehouse_id="w2", **resize)]
    report = reported(export(tmp_path, history, warehouses=configs), {"time_zone": "Asia/Tokyo"})
    found = slowdowns(report)
    assert found["nothing"] == (
        "Since 2026-11-16 03:30 JST, a typical run of dbt model model.shop.nothing takes 5.0 min, "
        "5.0× the 60.0 s that it took before, without waits. There was no change in its SQL, the "
        "bytes it reads or the DBSQL version."
    )
    assert "the bytes that a run reads went from 1.0 GiB to 9.0 GiB." in found["grown"]
    assert "SQL changed and the DBSQL version went from 2026.10 to 2026.15." in found["upgraded"]
    assert "the warehouse went from Small to X-Small." in found["downsized"]
    assert sorted(p["slowdown_ratio"] or 0 for p in report["patterns"]) == [0, 5, 5, 5, 5]


def test_a_job_is_judged_by_whole_runs_though_they_cross_the_hour(tmp_path):
    def job(name, ago, seconds, table, **columns):
        source = f'{{"job_info": {{"job_id": "{name}"}}}}'
        return ran(ago, seconds, f"INSERT INTO {table} FROM raw", query_source=source, **columns)

    history = []
    for ago, slow in runs(DAY, 2):
        ago += HOUR // 2 + 90  # At 22:58:30.
        history += [job("edited", ago, 100, "a"), job("edited", ago - 100, 100, "b")]
        history += [job("edited", ago - 200, 800, "added")] * slow
        history += [job("steady", ago, 100, "c"), job("steady", ago - 100, 100, "d")]
        history += [job("part", ago, 900, "e"), job("part", ago - 900, 50 if slow else 10, "f")]
    # The next run is under way.
    history.append(job("edited", 200, 100, "a"))
    found = slowdowns(reported(export(tmp_path, history)))
    assert found.keys() == {"edited", "part"}
    assert "of job edited takes 16.7 min, 5.0× the 3.3 min" in found["edited"]
    assert "of this pattern, from job part, takes 50.0 s, 5.0×" in found["part"]


def test_an_edit_that_fixes_a_slowdown_ends_it(tmp_path):
    history = [
        dbt("fixed", ago, 60, "CREATE TABLE {} AS FROM better")
        if ago < 3 * HOUR
        else dbt("fixed", ago, 300 if slow else 60)
        for ago, slow in runs(HOUR, 30)
    ]
    assert not slowdowns(reported(export(tmp_path, history)))


def test_waits_cache_hits_failures_and_a_mix_without_text_do_not_count(tmp_path):
    def pattern(table, today, before=None):
        usual = {"seconds": 5, "text": f"SELECT a FROM {table}"}
        return [
            ran(ago, **usual | (today if slow else before or {})) for ago, slow in runs(HOUR, 24)
        ]

    history = [
        *pattern("slower", {"seconds": 20}),
        *pattern("queued", {"queued": 60}),
        *pattern("failing", {"seconds": 60, "execution_status": "FAILED"}),
        *pattern("uncached", {}, {"seconds": 0.1, "from_result_cache": True}),
        *pattern("trivial", {"seconds": 0.4}, {"seconds": 0.1}),
        *pattern("", {"seconds": 20, "text": "<REDACTED>"}, {"text": "<REDACTED>"}),
    ]
    report = reported(export(tmp_path, history))
    slowed = {p["sql"]: p["slowdown_ratio"] for p in report["patterns"] if p["slowdown_ratio"]}
    assert slowed == {"SELECT a FROM slower": 4}
    [insight] = insights(report, "slowdown")
    assert "20.0 s, 4.0× the 5.0 s" in insight["evidence"]

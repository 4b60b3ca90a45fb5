"""Each kind of action is found where it is right, and not on its look-alikes."""

import random
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exporter.features.savings import text
from exporter.features.savings.plan import choose
from exporter.features.savings.records import Edit, Option
from exporter.features.sizing.records import Action
from exporter.model.warehouse import WarehouseConfig, WarehouseKey
from tests.features.savings.support import MEDIUM_AN_HOUR, people, plan_of, served, serverless
from tests.support.exports import DAY, END, ran

PING = {"text": "SELECT 1", "total_task_duration_ms": 1}
BOARD = {"text": "SELECT sum(a) FROM main.s.sales", "read_bytes": 10**9}
WEEK = 7 * DAY


def office(first_hour=9, last_hour=12, **options):
    return [(ago, 10, {}) for ago in people(first_hour, last_hour, **options)]


def found(plan, action):
    options = [o for each in plan["actions"] for o in (each, *each["alternatives"])]
    return [option for option in options + plan["other_options"] if option["action"] == action]


def test_keep_alive_is_told_from_a_tools_real_work_and_its_look_alikes(tmp_path):
    chance = random.Random(1)
    regular = [WEEK - n * 300 - chance.uniform(0, 15) for n in range(WEEK // 300 - 1)]
    loads = {
        "pinged": [(ago, 0.2, PING) for ago in regular],
        "bursts": [(ago - n / 2, 0.2, PING) for ago in regular for n in range(3)],
        "random": [(chance.uniform(0, WEEK), 0.2, PING) for _ in regular],
        "writes": [(ago, 1, PING | {"written_bytes": 9}) for ago in regular],
        "hourly": [(ago, 0.2, PING) for ago in regular[::12]],
        "two": [(ago, 0.2, PING) for ago in regular[::3]]
        + [(ago - 450, 0.2, PING | {"client_application": "Pingdom"}) for ago in regular[:-3:3]],
        "board": [(ago, 1, BOARD) for ago in regular],
    }
    history = [row for name, load in loads.items() for row in served(load + office(), name)]
    plan = plan_of(tmp_path, history, list(map(serverless, loads)))
    stops = {each["warehouse_ids"][0]: each for each in found(plan, "stop_keep_alive")}
    assert stops.keys() == {"pinged", "bursts", "hourly", "two", "board"}
    planned = {each["warehouse_ids"][0] for each in plan["actions"] if each["workload"]}
    assert planned == {"pinged", "bursts", "two"}
    assert "from waking hourly" in stops["hourly"]["headline"]
    assert stops["board"]["risk"] == "someone may need the results"
    # Without the pings it is up for three hours a day.
    left = 7 * 3.1 * MEDIUM_AN_HOUR
    assert stops["pinged"]["weekly_saving"] == pytest.approx(168 * MEDIUM_AN_HOUR - left, rel=0.01)


def test_a_warehouse_that_only_answers_pings_can_go(tmp_path):
    monitor = {"executed_by": "datadog@example.com", "client_application": "Datadog"}
    pings = [(ago, 0.2, PING | monitor) for ago in range(WEEK, 0, -240)]
    [action] = plan_of(tmp_path, served(pings), [serverless()])["actions"]
    assert (action["action"], action["warehouses"][0]["target"]) == ("stop_keep_alive", None)
    assert action["headline"] == "Stop Datadog from keeping w1 awake"
    assert action["weekly_saving"] == pytest.approx(168 * MEDIUM_AN_HOUR, rel=0.01)


def test_a_keep_alive_whose_end_would_break_the_objective_is_offered_and_not_counted(tmp_path):
    pings = [(ago, 0.2, PING) for ago in range(WEEK, 0, -240)]
    others = [(ago, 2, {}) for ago in people(9, 17, every=5000)]
    plan = plan_of(tmp_path, served(pings + others), [serverless()])
    [stop] = found(plan, "stop_keep_alive")
    assert stop["weekly_saving"] > 0.95 * 168 * MEDIUM_AN_HOUR > plan["weekly_saving"]
    assert "p95 duration goes from 2.0 s to 6.0 s, past the objective" in stop["risk"]


def test_the_end_of_a_keep_alive_is_never_followed_by_never_stopping(tmp_path):
    """Only the pings need the size, so a small warehouse that stays up would save too."""
    pings = [(ago, 1, {"text": "SELECT 1"}) for ago in range(WEEK, 0, -240)]
    others = [(ago, 2, {"total_task_duration_ms": 9}) for ago in people(9, 17, every=5000)]
    [stop] = found(plan_of(tmp_path, served(pings + others), [serverless()]), "stop_keep_alive")
    assert stop["warehouses"][0]["target"]["auto_stop_minutes"] == 5


def test_a_merge_with_a_risk_is_offered_and_not_counted(tmp_path):
    chance = random.Random(2)
    loads = {
        # None meets another today, so nothing shows that they would not slow each other.
        name: [
            (ago, 10 * chance.lognormvariate(0, 0.4), {})
            for before, ago in pairwise(sorted(people(8, 18, n, every=70)))
            if ago - before > 30
        ]
        for n, name in enumerate("ab")
    }
    history = [row for name, load in loads.items() for row in served(load, name)]
    plan = plan_of(tmp_path, history, list(map(serverless, loads)))
    safe, bold = found(plan, "merge")
    assert "then upsize to Large" in safe["headline"]
    assert bold["risk"].startswith("p95 duration could reach")
    assert plan["weekly_saving"] == safe["weekly_saving"] < bold["weekly_saving"]


def test_only_warehouses_that_share_hours_and_a_workspace_are_merged(tmp_path):
    loads = {"a": office(seed=1), "b": office(seed=2), "night": office(1, 4), "far": office(seed=3)}
    history = [row for name, load in loads.items() for row in served(load, name)]
    warehouses = list(map(serverless, loads))
    for row in (row for row in history + warehouses if row["warehouse_id"] == "far"):
        row["workspace_id"] = "2002"
    for row in history:
        row["total_task_duration_ms"] = 1000
    for row in warehouses:
        row["warehouse_size"] = "2X_SMALL"
    [merge] = found(plan_of(tmp_path, history, warehouses), "merge")
    assert sorted(merge["warehouse_ids"]) == ["a", "b"]
    assert merge["weekly_saving"] == pytest.approx(7 * 3.15 * 4 * 0.70, rel=0.05)
    assert "CAN USE" in merge["caution"]


def test_only_a_warehouse_that_stays_up_unused_is_retired(tmp_path):
    warehouses = [serverless(), serverless("on", auto_stop_minutes=0), serverless("off")]
    gone = serverless("gone", auto_stop_minutes=0, delete_time=END - timedelta(days=9))
    plan = plan_of(tmp_path, served(office()), [*warehouses, gone])
    [retire] = found(plan, "retire")
    assert (retire["warehouse_ids"], retire["low"]) == (["on"], 0)
    assert retire["weekly_saving"] == pytest.approx(168 * MEDIUM_AN_HOUR)


@pytest.mark.parametrize("evidence", ["billing_usage", "warehouse_events"])
def test_one_that_was_stopped_by_hand_saves_nothing(tmp_path, evidence):
    def row(name, hours_ago):
        at, on = END - timedelta(hours=hours_ago), name == "on"
        if evidence == "warehouse_events":
            kind = "RUNNING" if on else "STOPPED"
            own = {"warehouse_id": name, "event_type": kind, "event_time": at}
            return own | {"workspace_id": "1001", "cluster_count": int(on)}
        times = {"usage_start_time": at, "usage_end_time": at + timedelta(hours=1)}
        usage = {"sku_name": "SQL", "usage_unit": "DBU", "usage_quantity": 24.0}
        return times | usage | {"workspace_id": "1001", "usage_metadata": {"warehouse_id": name}}

    warehouses = [serverless(name, auto_stop_minutes=0) for name in ("on", "off")]
    tables = {evidence: [row("on", 2), row("off", 100)]}
    plan = plan_of(tmp_path, served(office()), warehouses, **tables)
    assert [each["warehouse_ids"] for each in found(plan, "retire")] == [["on"]]


@pytest.mark.parametrize(
    ("kind", "price", "expected"),
    [("SERVERLESS", 0.70, "decrease_auto_stop"), ("PRO", 0.55, "switch_to_serverless")],
)
def test_three_statements_a_week_do_not_hide_one_that_never_stops(tmp_path, kind, price, expected):
    history = [ran(ago, 2) for ago in (WEEK, 3 * DAY, DAY)]
    warehouse = serverless(auto_stop_minutes=0, warehouse_type=kind)
    [action] = plan_of(tmp_path, history, [warehouse])["actions"]
    target = action["warehouses"][0]["target"]
    assert action["action"] == expected
    assert action["headline"].endswith("stop after 30 idle min")
    assert (target["warehouse_type"], target["auto_stop_minutes"]) == ("serverless", 30)
    assert action["low"] == pytest.approx(action["weekly_saving"], abs=0.01)
    saving = 168 * 24 * price - 3 * 0.5 * MEDIUM_AN_HOUR
    assert action["weekly_saving"] == pytest.approx(saving, abs=0.1)


def test_idle_days_that_only_spare_a_few_starts_are_offered_and_not_counted(tmp_path):
    few = [ran(ago, 2, total_task_duration_ms=120_000) for ago in range(WEEK, 0, -DAY // 2)]
    busy = served(office(), "busy")
    plan = plan_of(tmp_path, few + busy, [serverless(auto_stop_minutes=0), serverless("busy")])
    [offer] = plan["other_options"]
    assert offer["headline"] == "On w1, stop after 5 idle min"
    assert "p95 duration goes from 2.0 s to 6.0 s, past the objective" in offer["risk"]
    assert offer["weekly_saving"] == pytest.approx((168 - 14 / 12) * MEDIUM_AN_HOUR, rel=0.01)
    assert [(a["warehouse_ids"], a["alternatives"]) for a in plan["actions"]] == [(["busy"], [])]


def test_a_smaller_pro_warehouse_also_lowers_the_clouds_bill(tmp_path, capsys):
    history = [ran(ago, 2, total_task_duration_ms=9) for ago in range(WEEK, 0, -300)]
    history = [row | {"written_bytes": 9} for row in history]
    warehouse = serverless(warehouse_type="PRO")
    text.print_plan(plan_of(tmp_path, history, [warehouse]))
    printed = " ".join(capsys.readouterr().out.split())
    assert "It saves $1,848 a week, on today's $2,218." in printed
    assert "The cloud's bill for machines also falls, by about $" in printed


def test_three_days_of_history_give_options_that_are_not_counted(tmp_path):
    pings = [(ago, 0.2, PING) for ago in range(3 * DAY, 0, -240)]
    small = [(ago, 10, {"total_task_duration_ms": 9}) for ago in people(9, 12, days=range(3))]
    history = served(pings + office(days=range(3)), "pinged") + served(small, "large")
    plan = plan_of(tmp_path, history, [serverless("pinged"), serverless("large")])
    assert (plan["actions"], plan["weekly_saving"]) == ([], 0)
    offered = {(each["action"], *each["warehouse_ids"]) for each in plan["other_options"]}
    assert offered >= {("stop_keep_alive", "pinged"), ("downsize", "large")}
    assert all("covers only 3" in each["risk"] for each in plan["other_options"])


def test_a_short_history_is_not_taken_for_a_fleet_with_nothing_to_save(tmp_path, capsys):
    text.print_plan(plan_of(tmp_path, served(office(days=range(2))), [serverless()]))
    printed = capsys.readouterr().out
    assert printed.startswith("No saving is known.")
    assert "No saving is known for w1. Only 23% of the week is read." in printed


def option(action, saving, names):
    edits = [Edit(WarehouseKey("1", name), WarehouseConfig(), None) for name in names]
    money = dict.fromkeys(("weekly_saving", "low_saving", "high_saving"), saving)
    words = dict.fromkeys(("headline", "team", "evidence", "waiting"), "")
    return Option(action=action, current_weekly_cost=0, warehouses=edits, **money, **words)


def test_an_alternative_that_saves_more_says_what_it_rules_out():
    host = replace(option(Action.DOWNSIZE, 500, "b"), headline="On b, downsize")
    moves = [option(Action.MOVE_WORKLOAD, *each) for each in ((300, "a"), (700, "ab"), (9, "a"))]
    pointless = replace(option(Action.DECREASE_AUTO_STOP, 200, "a"), risk="it is slower")
    _, move = choose([host], [*moves, pointless], 5)
    assert [(other.weekly_saving, other.risk) for other in move.alternatives] == [
        (700, 'it rules out "On b, downsize", which saves $500'),
        (9, None),
    ]


NAMES, SAVINGS = st.sampled_from("abcde"), st.integers(-100, 1000)


@given(
    st.dictionaries(NAMES, SAVINGS),
    st.lists(st.tuples(SAVINGS, st.lists(NAMES, min_size=1, unique=True)), max_size=6),
)
def test_no_warehouse_counts_twice_and_the_plan_is_no_worse_than_resizing(alone, others):
    resizings = [option(Action.DOWNSIZE, saving, [name]) for name, saving in alone.items()]
    plan = choose(resizings, [option(Action.MERGE, *other) for other in others], 5)
    names = [name for action in plan for name in action.warehouse_ids]
    assert len(names) == len(set(names))
    assert set(names) >= alone.keys()
    savings = [action.weekly_saving for action in plan]
    assert savings == sorted(savings, reverse=True)
    assert sum(savings) >= sum(alone.values())

"""The replay: its speed, its advice to simulated fleets, and its run times against real traces.

`python -m benchmarks.replay [report] [loop] [advice] [traces]` runs some of them.
"""

import json
import math
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from benchmarks import fleets, measure
from benchmarks.histories import END, History
from benchmarks.report import BASELINE
from exporter.features.sizing.replay.answers import survey, what_if
from exporter.features.sizing.replay.baseline import Model
from exporter.features.sizing.replay.engine import simulate
from exporter.features.sizing.replay.records import Recording, Statements
from exporter.features.sizing.settings import ReplaySettings
from exporter.model.pricing import Pricing
from exporter.model.units import DAY_MS, HOUR_MS
from exporter.model.warehouse import SIZES, WarehouseConfig, WarehouseType

TRACES = Path(__file__).parents[2] / "shared/corpus/traces"
DEFAULTS = ReplaySettings(), Pricing()
OBJECTIVES = ((0.25, 5), (1, 5), (2, 600), (4, 60), (30, 600))
"""The slowdown, and the seconds in the queue, that are allowed."""
FLEET_SEEDS = range(2001, 2021)
"""Not the seeds that the model was developed on."""


def read_traces(folder: Path) -> dict[int, Recording]:
    """By number of nodes. Each is one cluster that admits whatever its clients send."""
    traces = {}
    for path in folder.glob("*.csv"):
        nodes, start, duration = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(2, 5, 7)).T
        size = SIZES[int(math.log2(nodes[0]))]
        config = WarehouseConfig(path.stem, size, WarehouseType.SERVERLESS, 1, 1, 0)
        zeros, unknown = np.zeros(len(start), int), np.full(len(start), np.nan)
        statements = Statements(start, duration, zeros, zeros, *[unknown] * 6, zeros, zeros)
        begin = int(start.min())
        traces[int(nodes[0])] = Recording(begin, begin + HOUR_MS, config, statements)
    return dict(sorted(traces.items()))


def trace_predictions(folder: Path):
    """For each pair of sizes: their nodes, the outcome on the second, and its forecast."""
    traces = read_traces(folder)
    for old, new in permutations(traces, 2):
        actual = Model(traces[new], *DEFAULTS).baseline.observed
        answer = what_if(traces[old], WarehouseConfig(size=traces[new].config.size), *DEFAULTS)
        yield old, new, actual, answer.candidate


def daily(hour: Recording) -> Recording:
    """A search needs a day, so the trace is run on each of two."""
    twice = Statements(*(np.tile(getattr(hour.statements, c), 2) for c in Statements.__slots__))
    later = np.arange(2).repeat(len(hour.statements.start_ms)) * DAY_MS
    twice = replace(twice, start_ms=twice.start_ms + later)
    return replace(hour, end_ms=hour.start_ms + 2 * DAY_MS, statements=twice)


def trace_steps(folder: Path):
    """Each step that is recommended, or offered with a risk, to a size that has a trace.

    Yields the slowdown allowed, the nodes and the outcomes before and after, and the forecast.
    """
    days = {nodes: daily(hour) for nodes, hour in read_traces(folder).items()}
    actual = {nodes: Model(day, *DEFAULTS).baseline.observed for nodes, day in days.items()}
    by_size = {day.config.size: nodes for nodes, day in days.items()}
    for (slowdown, wait), (old, day) in product(OBJECTIVES, days.items()):
        settings = ReplaySettings(max_slowdown=slowdown, queue_objective_seconds=wait)
        search = survey(day, None, settings, Pricing()).search
        for step in dict.fromkeys((search.recommended, search.cheapest)):
            if (new := by_size.get(step.config.size, old)) != old:
                yield slowdown, old, new, actual[old], actual[new], step


def print_traces() -> None:
    if not TRACES.exists():
        print("The traces in ../shared are absent, so the run-time model is not measured.")
        return
    for old, new, actual, forecast in trace_predictions(TRACES):
        print_forecast(f"{old:>2} to {new:<2} nodes", actual, forecast)
    for slowdown, old, new, _, actual, step in trace_steps(TRACES):
        verb = "offers" if step.risk else "recommends"
        print_forecast(f"max_slowdown {slowdown} {verb} {old} to {new}", actual, step)


def print_forecast(title: str, actual, p) -> None:
    for name in ("run_seconds", "p95_seconds"):
        figures = (getattr(each, name) for each in (actual, p.expected, p.low, p.high))
        shown = "{:9,.1f}, predicted {:,.1f} ({:,.1f} to {:,.1f})".format(*figures)
        print(f"{title}, {name}: {shown}")


def print_advice() -> None:
    by_fleet = [[fleets.judge(w) for w in fleets.fleet(seed, 24)] for seed in FLEET_SEEDS]
    everyone = [judgement for judgements in by_fleet for judgement in judgements]
    shares = sorted(map(fleets.share_captured, by_fleet))
    worse = [j for j in everyone if j.is_worse_off]
    print(
        f"{len(by_fleet)} fleets, {len(everyone)} warehouses, {len(worse)} worse off: "
        f"{fleets.share_captured(everyone):.1%} of the possible saving "
        f"({shares[0]:.1%} to {shares[-1]:.1%} by fleet)"
    )
    for j in worse:
        print(
            f"  {j.warehouse.habit}: cost {j.after.cost / j.before.cost - 1:+.0%}, "
            f"p95 {j.after.p95 / j.before.p95 - 1:+.0%}, wait {j.after.wait:.1f} s"
        )


def write_fleet(folder: Path, count: int = 40, statements: int = 1_000_000) -> Path:
    """The standard history's texts, with the times of simulated warehouses."""
    warehouses = list(fleets.fleet(1, count, statements // count))
    recordings = [fleets.recording(warehouse).statements for warehouse in warehouses]
    columns = {c: np.concatenate([getattr(r, c) for r in recordings]) for c in Statements.__slots__}
    numbers = np.repeat(np.arange(count), [len(r.start_ms) for r in recordings])
    turns = np.concatenate([np.arange(len(r.start_ms)) + 1 for r in recordings])
    times = pa.table(columns | {"number": numbers, "turn": turns})
    # Each pattern keeps to one warehouse. Some warehouses need more than their share of texts.
    texts = History(int(1.4 * statements), warehouses=count).rows()
    configs = pa.Table.from_pylist(
        [
            {
                "workspace_id": "1001",
                "warehouse_id": f"wh{number}",
                "warehouse_type": w.config.warehouse_type.upper(),
                "warehouse_size": w.config.size,
                "min_clusters": w.config.min_clusters,
                "max_clusters": w.config.max_clusters,
                "auto_stop_minutes": w.config.auto_stop_minutes,
                "change_time": "2026-01-01T00:00:00Z",
            }
            for number, w in enumerate(warehouses)
        ]
    )
    path = folder / "query_history.parquet"
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        db.register("times", times)
        db.from_arrow(configs).write_parquet(str(folder / "warehouses.parquet"))
        db.execute(f"""COPY (
            SELECT texts.* EXCLUDE (turn) REPLACE (
                to_timestamp(start_ms / 1000) AS start_time,
                to_timestamp((start_ms + duration_ms) / 1000) AS end_time,
                to_timestamp((start_ms + duration_ms) / 1000) AS update_time,
                duration_ms::BIGINT AS total_duration_ms,
                cold_start_ms::BIGINT AS waiting_for_compute_duration_ms,
                queue_ms::BIGINT AS waiting_at_capacity_duration_ms,
                compile_ms::BIGINT AS compilation_duration_ms,
                execution_ms::BIGINT AS execution_duration_ms,
                task_ms::BIGINT AS total_task_duration_ms, false AS from_result_cache),
                nullif(session, 0)::TEXT AS session_id
            FROM (SELECT *, row_number() OVER (PARTITION BY compute) AS turn FROM ({texts})) texts
            JOIN times ON compute.warehouse_id = 'wh' || number AND texts.turn = times.turn
            ORDER BY start_ms) TO '{path}'""")
    return path


def print_report() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            history = pool.submit(write_fleet, Path(folder)).result()
        baseline = measure.python("-c", BASELINE, history)
        arguments = ("report", "--from", folder, "--end", END, "--format", "json")
        runs = {flag: measure.command(*arguments, flag) for flag in ("--no-replay", "--replay")}
    report = json.loads(runs["--replay"].output)
    searches = [w["replay"]["tried"] for w in report["warehouses"] if w["replay"]]
    print(
        f"{report['statements']:,} statements; {np.count_nonzero(searches)} of "
        f"{len(report['warehouses'])} warehouses searched, in {sum(searches):,} configurations"
    )
    print(f"  masking baseline   {baseline.seconds:5.2f} s {baseline.cpu_seconds:12.1f} s CPU")
    for flag, run in runs.items():
        print(
            f"  report {flag:11} {run.seconds:5.2f} s {run.seconds / baseline.seconds:5.1f}× "
            f"{run.cpu_seconds:5.1f} s CPU {run.cpu_seconds / baseline.cpu_seconds:5.1f}× "
            f"{run.peak_mib:5.0f} MiB"
        )


def print_loop() -> None:
    def cpu_seconds(work):
        began = time.process_time()
        result = work()
        return time.process_time() - began, result

    recording = fleets.recording(next(fleets.fleet(1, 1, 1_000_000)))
    model = Model(recording, *DEFAULTS)
    one, run = cpu_seconds(lambda: simulate(model.arrivals, model.setup, model.behaviour))
    asked, _ = cpu_seconds(lambda: what_if(recording, WarehouseConfig(size="Small"), *DEFAULTS))
    searched, found = cpu_seconds(lambda: survey(recording, None, *DEFAULTS).search)
    print(f"One warehouse, {len(run.at):,} statements, {(run.queue_ms > 0).mean():.0%} queued")
    print(f"  one replay              {one:5.2f} s CPU")
    print(f"  what-if on another size {asked:5.2f} s")
    print(f"  search of {found.tried:<3}           {searched:5.2f} s")


PARTS = {"report": print_report, "loop": print_loop, "advice": print_advice, "traces": print_traces}


def main(names: list[str] | None = None) -> None:
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])

"""A data folder that the first release wrote, brought to format 2."""

import json
import sqlite3
import subprocess
import sys
import tarfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from exporter.advisors.ai.cache import CachedAdvice
from exporter.advisors.ai.records import Diagnosis
from exporter.model.errors import StoreError
from exporter.model.units import HOUR_MS, now_ms
from exporter.sql.fingerprint import canonical_form, digest
from exporter.store.notes import Notes
from exporter.store.samples import SAMPLE_BYTES
from exporter.store.store import Store
from tests.store import format_1
from tests.support.environment import ROOT, eventually, free_port
from tests.support.processes import Daemon
from tests.support.standin import statement

MERGE, RENAMED, UNCHANGED, LEAKY = (
    f"{digest(canonical_form(text)):016x}"
    for text in (format_1.MERGES[0], format_1.RENAMED, format_1.UNCHANGED, format_1.LEAKY)
)
MIGRATE = """
import os, pathlib, resource, sys, threading
from exporter.store import database, migrations, store
def before(module, name, action):
    function = getattr(module, name)
    setattr(module, name, lambda *arguments: action() or function(*arguments))
def die():
    os.kill(os.getpid(), 9)
def fill_disk(room):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
{}
store.Store(pathlib.Path(sys.argv[1])).cursors()
"""


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extractall(tmp_path / "data", filter="data")
    return tmp_path / "data"


def query(folder, sql):
    with closing(Store(folder / "history.duckdb")) as store, store.reading() as connection:
        return connection.execute(sql).fetchall()


def results(folder, file, kind):
    notes = Notes(folder / file).read(kind)
    return {json.loads(subject)[2]: body for subject, body in notes.items()}


def with_secrets(folder):
    return [p.name for p in sorted(folder.iterdir()) if b"SECRET" in p.read_bytes()]


def assert_migrated(folder):
    sizes = dict(query(folder, "SELECT fingerprint, count(*) FROM statements GROUP BY ALL"))
    assert sizes.pop(None) == 1
    assert sorted(sizes.values(), reverse=True) == format_1.PATTERN_SIZES
    assert {key for (key,) in query(folder, "SELECT fingerprint FROM patterns")} == set(sizes)
    assert set(results(folder, "ai.sqlite", "diagnosis")) == {RENAMED, UNCHANGED}
    assert set(results(folder, "plans.sqlite", "plans")) == {RENAMED, UNCHANGED, LEAKY}
    assert [path.name for path in folder.glob("history*")] == ["history.duckdb"]
    assert with_secrets(folder) == []


def test_patterns_merge_and_no_secret_stays(folder):
    assert with_secrets(folder) == ["ai.sqlite", "history.duckdb"]
    assert_migrated(folder)
    assert query(folder, "SELECT statement_type FROM statements WHERE fingerprint IS NULL") == [
        ("SHOW",)
    ]


def test_rollups_counters_and_results_are_kept(folder):
    tables = ("counters", "cursors", "rollups", "statements")
    with duckdb.connect(folder / "history.duckdb") as old:
        counters = old.sql("FROM counters ORDER BY ALL").fetchall()
        counts = [old.sql(f"SELECT count(*) FROM {table}").fetchall() for table in tables]
    usage = Notes(folder / "ai.sqlite").counters()

    assert [query(folder, f"SELECT count(*) FROM {table}") for table in tables] == counts
    assert query(folder, "FROM counters ORDER BY ALL") == counters != []
    rolled_up = dict(query(folder, "SELECT fingerprint, sum(queries) FROM rollups GROUP BY ALL"))
    assert (rolled_up[int(MERGE, 16)], rolled_up[None]) == (35, 7)
    assert Notes(folder / "ai.sqlite").counters() == usage != {}
    assert MERGE in results(folder, "ai.sqlite", "triage")
    body = results(folder, "ai.sqlite", "diagnosis")[RENAMED]
    assert CachedAdvice[Diagnosis].model_validate_json(body).advice.fingerprint == RENAMED


def test_the_daemon_shows_kept_results_and_adds_to_the_old_patterns(folder, rig, workspace, clock):
    clock.advance(minutes=10)
    daemon = rig({"ai.deep_model": "large", "sql.warehouse_id": "w1"})
    daemon.run("live", "history", "analysis", "plans", "ai_triage", "ai_monitor")
    page = daemon.web().get(f"/patterns/{RENAMED}").text
    assert "It runs SELECT a" in page
    assert "From its plan" in page

    workspace.statements = format_1.statements(clock())
    clock.advance(minutes=5)
    daemon.run()
    counts = Counter(pattern.figures.count for pattern in daemon.report.patterns)
    assert counts == Counter(2 * size for size in format_1.PATTERN_SIZES)


@pytest.mark.parametrize(
    "fault",
    [
        "before(migrations, '_add_workloads', die)",
        "before(database.copying, 'copy_database', die)",
        "before(database.shutil, 'copymode', die)",
        "fill_disk(1000)",
        "before(migrations, '_add_workloads', lambda: fill_disk(1000))",
        "before(database.copying, 'copy_database', lambda: fill_disk(100_000))",
    ],
)
def test_a_migration_that_is_killed_or_runs_out_of_room_finishes_later(folder, fault):
    command = [sys.executable, "-B", "-c", MIGRATE.format(fault), folder / "history.duckdb"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == -9 if "die" in fault else "StoreError" in run.stderr, run.stderr
    assert_migrated(folder)


def test_a_failed_copy_is_tried_again_by_the_same_process(folder):
    (folder / "history.duckdb.copy").mkdir()
    with closing(Store(folder / "history.duckdb")) as store:
        with pytest.raises(StoreError, match="cannot replace"):
            store.cursors()
        (folder / "history.duckdb.copy").rmdir()
        assert store.cursors()
    assert_migrated(folder)


def test_a_damaged_file_of_results_does_not_hold_up_the_store(folder):
    (folder / "ai.sqlite").write_bytes(b"rot" * 5000)
    with closing(sqlite3.connect(folder / "plans.sqlite")) as plans:
        plans.execute("DROP TABLE notes")
    assert query(folder, "SELECT count(*) FROM patterns") == [(len(format_1.PATTERN_SIZES),)]


def test_samples_that_were_not_bounded_are(folder):
    with duckdb.connect(folder / "history.duckdb") as old:
        old.execute("""
            INSERT INTO patterns
            SELECT i, 'text', 'SELECT a' || i || repeat(' ', 60_000) || 'FROM t', false
            FROM range(400) numbers(i)
        """)
    with closing(Store(folder / "history.duckdb", memory_mib=64)) as store:
        assert store.samples([RENAMED]) == {RENAMED: format_1.RENAMED.replace("'x'", "'?'")}
    [(long,)] = query(folder, f"SELECT count_if(strlen(sample) > {SAMPLE_BYTES}) FROM patterns")
    assert 0 < long < 400


def test_paging_goes_on_during_a_migration_that_never_ends(folder, live_workspace, launch):
    live_workspace.statements.append(statement(now_ms() - HOUR_MS, status="QUEUED"))
    stall = "before(migrations, '_add_workloads', threading.Event().wait); import exporter.__main__"
    port = free_port()
    options = [f"--data-dir={folder}", f"--web.listen-address=127.0.0.1:{port}"]
    command = [sys.executable, "-c", MIGRATE.format(stall), "serve", *options]
    daemon = launch.start(Daemon, command, port, live_workspace.environment)

    eventually(lambda: "migrating" in daemon.log)
    eventually(lambda: daemon.metrics().sum("warehouse_queued_queries") == 1)
    assert daemon.get("/").ok
    assert daemon.metrics().sum("warehouse_window_queries") is None
    daemon.kill()
    assert_migrated(folder)

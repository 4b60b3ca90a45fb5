"""The daemon as a process of its own."""

import json
import resource
import signal
import subprocess
from contextlib import closing, contextmanager

import bcrypt
import requests

from exporter.model.units import DAY_MS, HOUR_MS, now_ms
from tests.support.environment import eventually, program
from tests.support.sql_endpoint import DuckEngine, SqlEndpoint
from tests.support.standin import Reply, StandIn, statement
from tests.support.system_rows import system_tables, usage_row

QUICK = ("--poll-interval=300ms", "--analysis-interval=2s")


def succeeds(daemon, collector, **labels):
    return daemon.metrics().sum("exporter_collector_success", collector=collector, **labels)


def stop(daemon):
    daemon.popen.send_signal(signal.SIGTERM)
    return daemon.popen.wait(timeout=30)


def test_prometheus_sees_backfill_and_new_statements(launch, live_workspace):
    workspace, now = live_workspace, now_ms()
    SqlEndpoint(workspace, DuckEngine(system_tables(now, usage=[usage_row(now - DAY_MS, 10)])))
    workspace.statements = [statement(now - n * HOUR_MS, 90_000, queue_ms=60_000) for n in (2, 99)]
    workspace.statements += [statement(now - 60_000, status=s) for s in ("QUEUED", "RUNNING")]
    daemon = launch.daemon(*QUICK, "--sql.warehouse-id=w1", env=workspace.environment)
    prometheus = launch.prometheus(daemon)
    eventually(lambda: succeeds(daemon, "history"))
    workspace.statements.append(statement(now_ms()))
    for expectation in (
        'queries_total{status="FINISHED"} == 1',
        "warehouse_queued_queries == 1",
        "warehouse_window_queries == 3",
        "warehouse_window_cost_dollars == 5",
        "pattern_window_queries == 3",
    ):
        eventually(lambda promql=f"databricks_sql_{expectation}": prometheus.query(promql))

    command = [program("promtool"), "check", "metrics"]
    lint = subprocess.run(command, input=daemon.metrics().text, capture_output=True, text=True)
    assert (lint.stdout + lint.stderr).splitlines() == [
        'databricks_sql_warehouse_pressure_days use base unit "seconds" instead of "days"'
    ]
    assert stop(daemon) == 0
    assert "level=error" not in daemon.log


def test_scrapes_cost_nothing_and_a_second_daemon_is_refused(launch, live_workspace):
    unpaced = {"DBSQL_EXPORTER_REST_BACKFILL_RATE": "1000"}
    daemon = launch.daemon("--poll-interval=1h", env=live_workspace.environment | unpaced)
    eventually(lambda: succeeds(daemon, "backfill") and succeeds(daemon, "cost_backfill"))
    second = launch.daemon(env=live_workspace.environment, wait=False)
    assert second.popen.wait(timeout=60) == 2
    assert "is in use by another process; use another --data-dir" in second.log

    live_workspace.requests.clear()
    with requests.Session() as session:
        for path in ["/metrics", "/metrics", "/-/healthy", "/-/ready"] * 125:
            assert session.get(daemon.url + path, timeout=30).ok
    assert not live_workspace.requests


def test_a_daemon_on_a_file_leaves_no_temporary_folder(launch, tmp_path):
    history, scratch = tmp_path / "history.csv", tmp_path / "scratch"
    history.write_text("start_time,warehouse_id,total_duration_ms\n2026-11-15T10:00:00Z,w,5\n")
    scratch.mkdir()
    daemon = launch.daemon("--from", history, env={"TMPDIR": str(scratch)})
    eventually(lambda: succeeds(daemon, "cost"))
    assert any(scratch.iterdir())
    assert stop(daemon) == 0
    assert not any(scratch.iterdir())


def test_a_silent_workspace_stalls_no_other_and_no_exit(launch, live_workspace):
    with closing(StandIn(workspace_id="2002")) as silent:
        silent.interfere = lambda r: Reply(fault="hang") if r.path.startswith("/api") else None
        listed = [{"host": silent.url, "token_env": "DATABRICKS_TOKEN"}, {}]
        env = {"DBSQL_EXPORTER_WORKSPACES": json.dumps(listed), "DBSQL_EXPORTER_REST_TIMEOUT": "5m"}
        daemon = launch.daemon(*QUICK, env=live_workspace.environment | env)
        eventually(lambda: succeeds(daemon, "history"))
        live_workspace.statements.append(statement(now_ms()))
        eventually(lambda: daemon.metrics().sum("queries_total", workspace_id="1001") == 1)
        assert len(silent.requests_to("/api")) == 1
        assert stop(daemon) == 0


def test_a_full_disk_stops_no_page_and_loses_no_statement(launch, live_workspace, tmp_path):
    """A limit on file size fails every write, to the log too, as a full disk does."""
    env = live_workspace.environment | {"PYTHONUNBUFFERED": ""}
    daemon = launch.daemon(*QUICK, env=env, wait=False)

    @contextmanager
    def full_disk():
        pid, size = daemon.popen.pid, resource.RLIMIT_FSIZE
        usual = resource.prlimit(pid, size)
        resource.prlimit(pid, size, (0, usual[1]))
        eventually(lambda: succeeds(daemon, "history") == 0)
        yield
        resource.prlimit(pid, size, usual)
        eventually(lambda: succeeds(daemon, "history"))

    # First before there is a store, and then with one.
    for queued, ended_ms_ago in ((1, HOUR_MS), (2, 0)):
        with full_disk():
            live_workspace.statements.append(statement(now_ms(), status="QUEUED"))
            live_workspace.statements.append(statement(now_ms() - ended_ms_ago))
            eventually(lambda n=queued: daemon.metrics().sum("warehouse_queued_queries") == n)
    eventually(lambda: daemon.metrics().sum("warehouse_window_queries") == 2)
    assert daemon.metrics().sum("queries_total") == 1
    assert not list(tmp_path.rglob("*damaged*"))
    resource.prlimit(daemon.popen.pid, resource.RLIMIT_FSIZE, (0, 0))
    assert stop(daemon) == 0


def test_tls_and_passwords_are_required_and_reloaded(launch, live_workspace, certify, tmp_path):
    def configure(name):
        certificate, key = certify(name)
        hashed = bcrypt.hashpw(f"{name}-password".encode(), bcrypt.gensalt(4)).decode()
        tls = {"cert_file": certificate.name, "key_file": key.name}
        config.write_text(
            json.dumps({"tls_server_config": tls, "basic_auth_users": {name: hashed}})
        )
        return {"verify": certificate, "auth": (name, f"{name}-password")}

    config = tmp_path / "web.yml"
    first = configure("first")
    daemon = launch.daemon(
        f"--web.config.file={config}", env=live_workspace.environment, scheme="https", wait=False
    )
    eventually(lambda: daemon.get("/-/ready", verify=first["verify"]).ok)
    assert daemon.get("/metrics", **first).ok
    for auth in (None, ("first", "wrong")):
        assert daemon.get("/metrics", **first | {"auth": auth}).status_code == 401

    second = configure("second")
    eventually(lambda: daemon.get("/metrics", **second).ok)
    assert daemon.get("/metrics", **second | {"auth": first["auth"]}).status_code == 401

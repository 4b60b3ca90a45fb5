"""Real programs, started on loopback and stopped when the test ends."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from functools import lru_cache

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from exporter.app import FEATURES
from exporter.metrics.exposition import metric_groups
from tests.support.environment import ROOT, eventually, free_port, program


@lru_cache(maxsize=1000)
def _samples_in(text):
    """The parser is slow, and most metrics are the same from one scrape to the next."""
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


class Metrics:
    """One scrape. Names are given without the `databricks_sql_` prefix."""

    def __init__(self, text):
        self.text = text
        self.samples = [s for part in re.split(r"\n(?=# HELP )", text) for s in _samples_in(part)]

    def all(self, name, **labels):
        name = f"databricks_sql_{name}"
        return [s for s in self.samples if s.name == name and labels.items() <= s.labels.items()]

    def sum(self, name, **labels):
        """None when there is no such series."""
        samples = self.all(name, **labels)
        return sum(sample.value for sample in samples) if samples else None

    def state(self, name, label, **labels):
        [current] = [s.labels[label] for s in self.all(name, **labels) if s.value == 1]
        return current


def undeclared_metrics(promql):
    """The names of ours in `promql` that the daemon never exports. Recording rules have colons."""
    declared = {
        metric.name + suffix
        for section in metric_groups(FEATURES)
        for metric in section.metrics
        for suffix in (("_bucket", "_count", "_sum") if metric.kind == "histogram" else ("",))
    }
    return set(re.findall(r"(?<!:)databricks_sql_(\w+)", promql)) - declared


class Process:
    def __init__(self, command, log_path, url, env=None):
        self.url = url
        self._log_path = log_path
        with log_path.open("a") as log:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                env=os.environ | (env or {}),
                cwd=ROOT,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log_path.read_text()

    def get(self, path, **options):
        assert self.popen.poll() is None, self.log
        return requests.get(self.url + path, timeout=30, **options)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Daemon(Process):
    def metrics(self):
        return Metrics(self.get("/metrics").text)

    def answer(self, path):
        """The route's JSON, once the week has been analysed."""
        eventually(lambda: self.get(path).status_code != 503)
        return self.get(path).json()


class Prometheus(Process):
    def query(self, promql):
        reply = self.get("/api/v1/query", params={"query": promql}).json()
        assert reply["status"] == "success", (promql, reply)
        return reply["data"]["result"]


class Launcher:
    def __init__(self, folder, stack):
        self._folder = folder
        self._stack = stack

    def start(self, kind, command, port, env=None, scheme="http"):
        url = f"{scheme}://127.0.0.1:{port}"
        process = kind(command, self._folder / f"{port}.log", url, env)
        self._stack.callback(process.kill)
        return process

    def daemon(self, *arguments, env=None, port=None, scheme="http", wait=True):
        port = port or free_port()
        command = [sys.executable, "-m", "exporter", "serve", *arguments]
        command.append(f"--web.listen-address=127.0.0.1:{port}")
        env = dict.fromkeys(("XDG_STATE_HOME", "TMPDIR"), str(self._folder)) | (env or {})
        daemon = self.start(Daemon, command, port, env, scheme)
        if wait:
            eventually(lambda: daemon.get("/-/ready").ok)
        return daemon

    def prometheus(self, daemon, **config):
        """Scrapes `daemon` every second. `config` is more of prometheus.yml."""
        port, target = free_port(), daemon.url.partition("//")[2]
        job = {"job_name": "dbsql-exporter", "static_configs": [{"targets": [target]}]}
        timing = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        path = self._folder / f"prometheus-{port}.yml"
        path.write_text(json.dumps({"global": timing, "scrape_configs": [job]} | config))
        command = [
            program("prometheus"),
            f"--config.file={path}",
            f"--storage.tsdb.path={self._folder / f'prometheus-{port}'}",
            f"--web.listen-address=127.0.0.1:{port}",
            "--rules.alert.resend-delay=1s",
        ]
        prometheus = self.start(Prometheus, command, port)
        eventually(lambda: prometheus.get("/-/ready").ok)
        return prometheus


@pytest.fixture
def launch(tmp_path):
    with ExitStack() as stack:
        yield Launcher(tmp_path, stack)


@pytest.fixture(scope="module")
def launch_for_module(tmp_path_factory):
    with ExitStack() as stack:
        yield Launcher(tmp_path_factory.mktemp("processes"), stack)

"""The real daemon, in a process of its own on loopback."""

import gzip
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from benchmarks.measure import resident_mib
from tests.support.environment import free_port

TOKEN = "benchmark"


class Daemon:
    def __init__(self, url: str, process: subprocess.Popen) -> None:
        self.url, self.pid, self._process = url, process.pid, process
        self.worker_peak_mib = 0.0
        """Of any one of its worker processes, as seen between scrapes."""
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.headers["Authorization"] = f"Bearer {TOKEN}"

    def ask(self, path: str, method: str = "GET", body: str | None = None) -> tuple[float, bytes]:
        """Returns the seconds until the last byte, and the answer, unzipped afterwards."""
        began = time.perf_counter()
        reply = self._session.request(method, self.url + path, data=body, timeout=300, stream=True)
        answer, seconds = reply.raw.read(), time.perf_counter() - began
        if not reply.ok:
            raise RuntimeError(f"{method} {path} gave {reply.status_code}: {answer[:300]}")
        return seconds, gzip.decompress(answer) if "Content-Encoding" in reply.headers else answer

    def scrape_until(self, done: Callable[[bytes], bool]) -> list[float]:
        """Ten scrapes a second. Returns how long each took."""
        timings = []
        while self._process.poll() is None:
            with suppress(requests.ConnectionError):
                seconds, text = self.ask("/metrics")
                timings.append(seconds)
                if len(timings) % 5 == 0 and done(text):
                    return timings
            self._watch_workers()
            time.sleep(0.1)
        raise RuntimeError("the daemon has stopped")

    def has_workers(self) -> bool:
        return bool(self._workers())

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _workers(self) -> list[int]:
        listed = subprocess.run(["pgrep", "-P", str(self.pid)], capture_output=True, check=False)
        return list(map(int, listed.stdout.split()))

    def _watch_workers(self) -> None:
        for pid in self._workers():
            with suppress(OSError, LookupError, StopIteration, TypeError):  # It has ended.
                if b"runtime.worker" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    self.worker_peak_mib = max(self.worker_peak_mib, resident_mib(pid, "VmHWM"))


@contextmanager
def started(folder: object, environment: Mapping[str, str], *options: object) -> Iterator[Daemon]:
    address = f"127.0.0.1:{free_port()}"
    options += ("--web.listen-address", address, "--data-dir", folder, "--log.level", "warn")
    with subprocess.Popen(
        [sys.executable, "-m", "exporter", "serve", *map(str, options)],
        env={**os.environ, **environment, "DBSQL_EXPORTER_WEB_API_TOKEN": TOKEN},
    ) as process:
        try:
            yield Daemon(f"http://{address}", process)
        finally:
            process.terminate()


def values(text: bytes, name: str) -> list[float]:
    """Of the series in a scrape that start with `name`, a regular expression."""
    return [float(v) for v in re.findall(rf"\ndatabricks_sql_{name}.* (.*)".encode(), text)]


def have_run(*collectors: str) -> Callable[[bytes], bool]:
    series = [f'exporter_collector_success{{collector="{name}"' for name in collectors]
    return lambda text: all(any(values(text, name)) for name in series)

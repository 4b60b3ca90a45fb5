"""Times whole processes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


def python(*arguments: object, stdin: str = "", repeats: int = 3) -> Run:
    """The quickest of some runs. Exit codes 1 and 3 are results, such as verdicts of `verify`."""
    runs = []
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        with process.stdin:
            process.stdin.write(stdin)
        with process.stdout:
            output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1, 3) or not output:
            raise RuntimeError(f"{arguments} failed")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        runs.append(Run(time.perf_counter() - began, cpu_seconds, usage.ru_maxrss / 1024, output))
    return min(runs)


def command(*arguments: object, stdin: str = "", repeats: int = 3) -> Run:
    return python("-m", "exporter", *arguments, stdin=stdin, repeats=repeats)


def resident_mib(pid: int | str = "self", field: str = "VmRSS") -> float:
    """`VmHWM` is the peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024

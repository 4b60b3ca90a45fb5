"""Runs the named benchmarks, or all of them, each in a process of its own.

`report:standard,csv` passes arguments to one. `main` stands for those that matter most.
"""

import compileall
import subprocess
import sys
import time

import exporter

MAIN = (
    "report:standard,dashboards,pipelines,lakehouse,lakehouse-patterns,long,dashboard-csv",
    "replay:report",
    "daemon",
)
NAMES = (
    *("report", "replay", "daemon", "routes", "commands", "quarter", "month", "rest_ingest"),
    *("cost", "incidents", "slowdowns", "lint", "plans", "incremental", "verify", "pushdown"),
)


def _succeeds(part: str) -> bool:
    name, _, arguments = part.partition(":")
    print(f"\n== {part}", flush=True)
    began = time.monotonic()
    command = [
        sys.executable,
        "-u",
        "-m",
        f"benchmarks.{name}",
        *arguments.replace(",", " ").split(),
    ]
    status = subprocess.run(command, check=False).returncode
    print(f"({time.monotonic() - began:.0f} s)", flush=True)
    return status == 0


def main(asked: list[str]) -> None:
    parts = [part for word in asked or NAMES for part in (MAIN if word == "main" else [word])]
    if unknown := {part.partition(":")[0] for part in parts}.difference(NAMES):
        sys.exit(f"there is no benchmark {min(unknown)}; choose from main, {', '.join(NAMES)}")
    # As the image would have done.
    compileall.compile_dir(exporter.__path__[0], quiet=1)
    subprocess.run([sys.executable, "-m", "exporter.model.compiled"], check=True)
    if failed := [part for part in parts if not _succeeds(part)]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])

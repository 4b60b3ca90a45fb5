"""`report` as a whole process, against one DuckDB pass that masks literals in the same file."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import measure
from benchmarks.histories import END, History

BASELINE = r"""
import duckdb, sys
duckdb.execute("SET enable_progress_bar = false")
masked = r"regexp_replace(statement_text, '''[^'']*''|\b\d+(\.\d+)?\b', '?', 'g')"
print(duckdb.sql(f"SELECT sum(strlen({masked})) FROM '{sys.argv[1]}'").fetchall())
"""
CASES = {
    "standard": (History(), "parquet"),
    "dashboards": (History(style="dashboards"), "parquet"),
    "pipelines": (History(style="pipelines"), "parquet"),
    "lakehouse": (History(style="lakehouse"), "parquet"),
    "small": (History(10_000, patterns=200), "parquet"),
    "distinct": (History(repeated_share=0), "parquet"),
    "long": (History(100_000, extra_columns=300), "parquet"),
    "patterns": (History(patterns=100_000), "parquet"),
    "dashboard-patterns": (History(patterns=100_000, style="dashboards"), "parquet"),
    "pipeline-patterns": (History(patterns=100_000, style="pipelines"), "parquet"),
    "lakehouse-patterns": (History(patterns=100_000, style="lakehouse"), "parquet"),
    "one-warehouse": (History(warehouses=1), "parquet"),
    "many-warehouses": (History(warehouses=1000), "parquet"),
    "csv": (History(), "csv"),
    "dashboard-csv": (History(style="dashboards"), "csv"),
    "ten-million": (History(10_000_000), "parquet"),
}
GROUPS = {
    "1,000,000 statements": ("standard", "distinct", "dashboards", "pipelines", "lakehouse"),
    "100,000 patterns": (
        "patterns",
        "dashboard-patterns",
        "pipeline-patterns",
        "lakehouse-patterns",
    ),
    "long texts and CSV": ("long", "csv", "dashboard-csv"),
}


def main(names: list[str]) -> None:
    print(f"{'':22}statements  baseline   report  ratio  by CPU    MiB")
    # As the image, or any earlier run, would have done.
    subprocess.run([sys.executable, "-m", "exporter.model.compiled"], check=True)
    ratios = {}
    for name in names or CASES:
        history, extension = CASES[name]
        repeats = 1 if name == "ten-million" else 3
        with tempfile.TemporaryDirectory() as folder:
            path = history.write(Path(folder, f"history.{extension}"))
            baseline = measure.python("-c", BASELINE, path, repeats=repeats)
            arguments = ("report", "--from", path, "--end", END, "--format", "json")
            run = measure.command(*arguments, repeats=repeats)
        ratios[name] = run.seconds / baseline.seconds
        print(
            f"{name:20}{json.loads(run.output)['statements']:12,}{baseline.seconds:8.2f} s"
            f"{run.seconds:7.2f} s{ratios[name]:6.1f}×"
            f"{run.cpu_seconds / baseline.cpu_seconds:7.1f}×"
            f"{run.peak_mib:7.0f}"
        )
    for target, group in GROUPS.items():
        if measured := [(ratios[name], name) for name in group if name in ratios]:
            print("worst of {}: {:.1f}× ({})".format(target, *max(measured)))


if __name__ == "__main__":
    main(sys.argv[1:])

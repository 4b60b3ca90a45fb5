"""The slowdowns in the text of `report`."""

from rich.console import Console

from exporter.cli.output import paragraph
from exporter.features.queue.records import existing_warehouses
from exporter.features.slowdowns.jobs import JOB
from exporter.model.insight import Insights
from exporter.model.units import counted
from exporter.runtime.snapshot import Snapshot

SHOWN_IN_REPORT = 5


def summary(out: Console, snapshot: Snapshot) -> None:
    """Those that add the most to a run come first."""
    if not ((insights := snapshot.get(Insights, JOB)) and insights.found):
        return
    names = {key: config.name for key, config in existing_warehouses(snapshot).items()}
    out.print(f"\n{counted(len(insights.found), 'slowdown')}", style="bold")
    for insight in insights.found[:SHOWN_IN_REPORT]:
        assert insight.key
        warehouse = names.get(insight.key) or insight.key.warehouse_id
        paragraph(out, f"{warehouse}: {insight.evidence} {insight.fix}")
    if len(insights.found) > SHOWN_IN_REPORT:
        out.print("  --format json has the others, under `insights`.", style="dim")

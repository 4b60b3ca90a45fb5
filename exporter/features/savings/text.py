"""The plan's JSON document as text, and as Terraform."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console

from exporter.cli.output import console, paragraph, printable, table
from exporter.features.savings.records import Plan
from exporter.features.sizing.apply import terraform_attributes
from exporter.features.sizing.replay.wording import is_narrow
from exporter.model.units import counted, format_whole_dollars
from exporter.model.warehouse import WarehouseConfig
from exporter.model.wording import UNKNOWN, describe_config
from exporter.runtime.snapshot import Snapshot

SHOWN_IN_REPORT = 5
CHANGES_SHOWN = 20

_FIRST = {
    "move_workload": ", once the statements have moved",
    "stop_keep_alive": ", once those statements have stopped",
}

Document = Mapping[str, Any]


def _money(amount: float | None) -> str:
    return UNKNOWN if amount is None else format_whole_dollars(amount)


def effect(saving: float) -> str:
    if round(saving) == 0:
        return "costs the same"
    return f"{'saves' if saving > 0 else 'adds'} {_money(abs(saving))} a week"


def range_of(low: float, high: float) -> str:
    """Empty when it is too narrow to tell anything."""
    return "" if is_narrow(low, high) else f"{_money(low)} to {_money(high)}"


def other_way(headline: str, saving: float, risk: str | None) -> str:
    return f"{headline}. That {effect(saving)}{f', but {risk}' if risk else ''}."


def headline(savings: Sequence[float], has_notes: bool = False, has_others: bool = False) -> str:
    if not savings and has_others:
        return "No saving is certain, but some are possible."
    if not savings:
        return "No saving is known." if has_notes else "Nothing is worth changing."
    savings = [round(saving, 2) for saving in savings]  # As JSON has them, so that totals agree.
    costs = [-saving for saving in savings if round(saving) < 0]
    line = f"A plan of {counted(len(savings), 'action')} {effect(sum(savings))}"
    if costs and len(costs) < len(savings):
        line += f", after {_money(sum(costs))} spent on less waiting"
    return f"{line}."


def _headline_of(plan: Document) -> str:
    savings = [action["weekly_saving"] for action in plan["actions"]]
    return headline(savings, bool(plan["notes"]), bool(plan["other_options"]))


def print_plan(plan: Document) -> None:
    out = console()
    out.print(_headline_of(plan), style="bold")
    out.print(
        f"From the statements of {_time(plan['start'])} to {_time(plan['end'])} UTC.", style="dim"
    )
    for note in plan["notes"]:
        out.print(printable(note))
    for rank, action in enumerate(plan["actions"], 1):
        spread = _spread(action["low"], action["high"])
        out.print(printable(f"\n{rank}. {action['headline']}"), style="bold")
        money = f"{effect(action['weekly_saving'])}{spread}"
        today = f", on today's {_money(cost)}" if (cost := action["current_weekly_cost"]) else ""
        paragraph(out, f"Team {action['team']}. It {money}{today}.")
        paragraph(out, f"{action['evidence']} {action['waiting']}")
        if action["caution"]:
            paragraph(out, action["caution"])
        for other in action["alternatives"]:
            paragraph(out, f"Or: {_other_way(other)}")
    if plan["other_options"]:
        out.print("\nAlso possible, and not in the total", style="bold")
    for other in plan["other_options"]:
        paragraph(out, _other_way(other))
    if plan["actions"]:
        out.print(
            "\n--format terraform gives the settings, and --format json the commands.", style="dim"
        )
    if plan["changes"]:
        _print_changes(out, plan["changes"][:CHANGES_SHOWN])


def _spread(low: float, high: float) -> str:
    """To follow `effect`, which shows a cost without its sign."""
    if is_narrow(low, high):
        return ""
    if low < 0 < high:
        return f" (from a cost of {_money(-low)} to a saving of {_money(high)})"
    return f" ({range_of(low, high) if low >= 0 else range_of(-high, -low)})"


def _other_way(option: Document) -> str:
    return other_way(option["headline"], option["weekly_saving"], option["risk"])


def describe_change(before: WarehouseConfig, after: WarehouseConfig) -> str:
    """Only what differs, such as "Large → Medium"."""
    old, new = (describe_config(config).split(", ") for config in (before, after))
    return " → ".join(
        ", ".join(part for part in own if part not in other) or UNKNOWN
        for own, other in ((old, new), (new, old))
    )


def _print_changes(out: Console, changes: Sequence[Document]) -> None:
    rows = table("When (UTC)", "Warehouse", "Change", ">Predicted", ">Realised", "Verdict")
    for change in changes:
        rows.add_row(
            _time(change["at"]),
            printable(change["name"]),
            describe_change(*(WarehouseConfig(**change[side]) for side in ("before", "after"))),
            _money(change["predicted_weekly_saving"]),
            _money(change["realised_weekly_saving"]),
            change["verdict"],
        )
    out.print("\nPast changes, and their saving a week", style="bold")
    out.print(rows)


def _time(instant: str) -> str:
    return instant[:16].replace("T", " ")


def summary(out: Console, snapshot: Snapshot) -> None:
    if not ((plan := snapshot.get(Plan)) and plan.actions):
        return
    out.print(f"\n{headline([action.weekly_saving for action in plan.actions])}", style="bold")
    for action in plan.actions[:SHOWN_IN_REPORT]:
        paragraph(out, f"{action.headline}: {effect(action.weekly_saving)} (team {action.team}).")
    out.print("  `savings` has them all, with their evidence.", style="dim")


def terraform(plan: Document) -> str:
    """For each warehouse, the attributes of its `databricks_sql_endpoint` that change."""
    blocks: list[str] = []
    labels: set[str] = set()

    def resource(name: str, attributes: str) -> str:
        label = re.sub(r"[^A-Za-z0-9_]+|^(?=\d)", "_", name).lower()
        while label in labels:
            label += "_"
        labels.add(label)
        body = textwrap.indent(attributes, "  ")
        return f'resource "databricks_sql_endpoint" "{label}" {{\n{body}\n}}'

    for action in plan["actions"]:
        lines = [_comment(f"{action['headline']}: {effect(action['weekly_saving'])}.")]
        if new := action["new_warehouse"]:
            attributes = terraform_attributes(WarehouseConfig(), WarehouseConfig(**new))
            lines += [
                _comment("A new warehouse. Give it a name."),
                resource(new["name"], attributes),
            ]
        for edit in action["warehouses"]:
            name, identifier = edit["name"], edit["warehouse_id"]
            about = name if name == identifier else f"{name} ({identifier})"
            if edit["target"] is None:
                lines.append(_comment(f"Remove {about} once nothing uses it."))
            elif edit["terraform"]:
                first = _FIRST.get(action["action"], "")
                lines.append(_comment(f"{about}{first}. Applying this restarts it."))
                lines.append(resource(edit["name"], edit["terraform"]))
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks or [_comment(_headline_of(plan))]) + "\n"


def _comment(text: str) -> str:
    return f"# {' '.join(printable(text).split())}"

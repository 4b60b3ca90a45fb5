"""What a reader of the plan must know, and no action says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from exporter.features.savings.records import Change
from exporter.features.sizing.records import Action, WarehouseSizing
from exporter.features.sizing.replay.wording import listed
from exporter.features.sizing.replay_advice import describe_steps
from exporter.model.warehouse import WarehouseConfig, WarehouseKey
from exporter.model.wording import HOW_TO_GET_SIZES

NAMES_SHOWN = 5
REASONS_SHOWN = 5

Configs = Mapping[WarehouseKey, WarehouseConfig]


def notes_on_changes(changes: Sequence[Change], configs: Configs) -> Iterator[str]:
    """Advice starts from today's durations, so it would never undo a change that hurt."""
    for key, change in {change.key: change for change in reversed(changes)}.items():
        if change.broke_objective and key in configs:
            yield (
                f"The last change to {change.name} broke the objective. To undo it, "
                f"{describe_steps(change.after, change.before)}."
            )


def notes_on_unpriced(
    sized: Mapping[WarehouseKey, WarehouseSizing], configs: Configs
) -> Iterator[str]:
    """One for each reason."""
    names = defaultdict(list)
    for key, sizing in sized.items():
        if (sizing.provisional or sizing.resizing).weekly_saving is None:
            names[_reason(sizing, configs[key])].append(configs[key].name or key.warehouse_id)
    reasons = sorted(names, key=lambda reason: -len(names[reason]))
    for reason in reasons[:REASONS_SHOWN]:
        yield f"No saving is known for {_some(names[reason])}. {reason}"
    if rest := [name for reason in reasons[REASONS_SHOWN:] for name in names[reason]]:
        yield f"No saving is known for {_some(rest)} either. `report` says why."


def _reason(sizing: WarehouseSizing, config: WarehouseConfig) -> str:
    advice, search = sizing.resizing, sizing.search
    if config == WarehouseConfig():
        return HOW_TO_GET_SIZES
    if advice.action is Action.UNKNOWN:
        return advice.rationale
    if search and not search.baseline.check.passed:
        return search.baseline.check.reason
    return sizing.no_search_reason or "There is no replay yet."


def _some(names: Sequence[str]) -> str:
    more = len(names) - NAMES_SHOWN
    return listed([*names[:NAMES_SHOWN], *([f"{more:,} more"] if more > 0 else [])])

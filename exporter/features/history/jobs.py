"""Fills the store from files, or else gives the jobs that fill it from workspaces."""

from datetime import UTC
from pathlib import Path

from exporter.features.history.records import LoadedWeek
from exporter.features.history.saving import load, publish_counters
from exporter.model.errors import InputError
from exporter.model.units import to_ms
from exporter.model.window import Window
from exporter.runtime.context import Context
from exporter.runtime.job import Job
from exporter.sources.files.source import FileSource


def jobs(context: Context) -> list[Job]:
    if path := context.settings.from_path:
        _load_files(context, path)  # Now, so that a bad file stops the daemon's start.
        return []
    # Files need no HTTP client, which is slow to import.
    from exporter.features.history.workspace_jobs import workspace_jobs

    return workspace_jobs(context)


def _load_files(context: Context, path: Path) -> None:
    store, settings = context.store, context.settings
    files = FileSource(path, settings.teams.tag_keys)
    store.save_metadata(files.metadata())
    load(context, files.statements(), files.history_bytes)
    end_ms, newest_ms = context.once and context.once.end_ms, store.newest_start_ms()
    if not end_ms:
        if newest_ms is None:
            raise InputError(f"{path} holds no statement that ended on a SQL warehouse")
        end_ms = newest_ms + 1
    from_ms = store.oldest_start_ms() or end_ms
    if start := settings.from_start:
        from_ms = to_ms(start if start.tzinfo else start.replace(tzinfo=UTC))
        if from_ms >= end_ms:
            raise InputError("--start should be before the end of the week")
    publish_counters(context)
    context.publish(LoadedWeek(Window(end_ms, settings.time_zone, from_ms)))

"""Runs the daemon's jobs once for a command, and shows progress while history is read."""

import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager

from exporter.cli.options import WeekOptions
from exporter.model.units import now_ms
from exporter.runtime.context import Context, OneOff, create_context
from exporter.runtime.process import SWITCH_SECONDS, use_small_pages
from exporter.runtime.run_once import run_once
from exporter.runtime.settings import Settings
from exporter.store.store import Store

QUIET_SECONDS = 5
MEMORY_FACTOR = 2
"""A command that exits can afford more memory than a daemon that stays."""


@contextmanager
def analysed_week(
    options: WeekOptions,
    settings: Settings,
    until: type | None = None,
    skip: Collection[str] = (),
    warehouse: str | None = None,
    start_ms: int | None = None,
) -> Iterator[Context]:
    """Loads a week and runs the jobs on it. `run_once` and `OneOff` explain the arguments."""
    sys.setswitchinterval(SWITCH_SECONDS)  # Or compiled work waits for a thread that runs Python.
    use_small_pages()
    end_ms = options.end_ms
    demo_now_ms = end_ms or now_ms()
    clock = (lambda: demo_now_ms) if settings.demo else now_ms
    with closing(Store(None, MEMORY_FACTOR * settings.store_memory_mib)) as store:
        with _progress() as progress:
            once = OneOff(end_ms, warehouse, progress, start_ms)
            context = create_context(options.features, settings, store, once, clock)
            run_once(context, until, skip)
        yield context


@contextmanager
def _progress() -> Iterator[Callable[[int], None]]:
    """A line that is rewritten on a terminal, and an occasional new one elsewhere."""
    interactive = sys.stderr.isatty()
    total, shown = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal total, shown
        total += count
        if interactive or time.monotonic() - shown > QUIET_SECONDS:
            shown = time.monotonic()
            print(f"Read {total:,} statements", end="\r" if interactive else "\n", file=sys.stderr)

    try:
        yield advance
    finally:
        if interactive:
            print("\x1b[K", end="", file=sys.stderr, flush=True)

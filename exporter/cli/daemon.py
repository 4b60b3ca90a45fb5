"""Starts the web server and the jobs, and stops them on a signal."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import structlog

from exporter import __version__
from exporter.metrics.exposition import Exposition
from exporter.metrics.own import DaemonInfo
from exporter.model.errors import StoreError
from exporter.model.units import SECOND_MS
from exporter.runtime.context import create_context
from exporter.runtime.feature import Feature
from exporter.runtime.job import Job, jobs_of
from exporter.runtime.process import favour_scrapes, use_one_heap
from exporter.runtime.scheduler import Scheduler
from exporter.runtime.settings import Settings
from exporter.store.memory import remove_spills
from exporter.store.store import Store
from exporter.web.access import CLOSED, AccessPolicy
from exporter.web.app import create_app
from exporter.web.security import Security
from exporter.web.server import Server

WEB_CONFIG_INTERVAL_MS = 5 * SECOND_MS
STORE_CLOSE_SECONDS = 5

log = structlog.get_logger()


def run(features: Sequence[Feature], settings: Settings) -> NoReturn:
    # Until the jobs start there is nothing to wind down.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    use_one_heap()
    web = settings.web
    security = Security(Path(web.config_file) if web.config_file else None)
    server = Server(web.listen_address, security)
    store = Store(None if settings.from_path else settings.store_path, settings.store_memory_mib)
    context = create_context(features, settings, store)
    context.publish(DaemonInfo(context.clock(), (web.external_url or server.url).rstrip("/")))
    # A store that is locked or too new stops the start. A full disk must not stop paging.
    with suppress(StoreError):
        store.open()
    jobs = jobs_of(context)
    if web.config_file:
        jobs.append(Job("web_config", security.reload, WEB_CONFIG_INTERVAL_MS))
    scheduler = Scheduler(context, jobs)
    exposition = Exposition(features, context.snapshots, context.monotonic)

    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    policy = AccessPolicy(security, web, server.is_loopback)
    app = create_app(context, exposition, policy)
    favour_scrapes()
    scheduler.start()
    exposition.start()
    server.start(app)
    if policy.is_closed:
        log.warning(CLOSED)
    log.info("listening", url=server.url, version=__version__)
    # A signal that lands on another thread is handled only when this one next wakes.
    while not stopping.wait(timeout=0.2):
        scheduler.follow_clock()

    log.info("stopping")
    logging.disable()  # A job that is cut short would report a failure.
    scheduler.stop()
    server.stop()
    closing = threading.Thread(target=store.close, daemon=True)
    closing.start()
    closing.join(STORE_CLOSE_SECONDS)
    remove_spills()
    # A job may be deep in a request. Its progress is transactional, so it is not waited for.
    os._exit(0)

"""Turns waits, run times and cluster time into the figures that are shown."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from exporter.features.sizing.replay.configs import Setup
from exporter.features.sizing.replay.engine import Run
from exporter.features.sizing.replay.history import History
from exporter.features.sizing.replay.records import Bill, CostBasis, Outcome, Recording
from exporter.features.sizing.replay.steps import Steps
from exporter.model.compiled import Flags, Floats
from exporter.model.pricing import Pricing
from exporter.model.units import HOUR_MS, SECOND_MS, WEEK_MS, settle

ONE_DAY_MS = 23 * HOUR_MS
"""The least that is scaled to a week. A day's first and last statements are under 24 h apart."""


@dataclass(frozen=True, slots=True)
class Meter:
    history: History
    pricing: Pricing
    bill: Bill | None
    scale: float = 1
    """Billed DBUs for each replayed one, so that the current configuration costs its bill."""

    @classmethod
    def of(cls, recording: Recording, history: History, pricing: Pricing) -> Self:
        bill = recording.bill
        # A bill that ends before the first statement says nothing about the statements.
        usable = bill is not None and bill.dbus > 0 and bill.until_ms > history.at[0]
        return cls(history, pricing, bill if usable else None)

    def matched_to_bill(self, clusters: Steps) -> Self:
        """A history that is cut off has a bill that is too, which no scale should make up for."""
        replayed = self.billed_part(clusters)
        if not (self.bill and replayed) or self.history.ends_abruptly:
            return self
        return replace(self, scale=self.bill.dbus / replayed)

    def observed(self) -> Outcome:
        """A bill is never scaled, so it is a weekly cost only when it covers a week."""
        history, bill = self.history, self.bill
        whole_week = bill and bill.until_ms - history.period.start_ms >= WEEK_MS
        missing = set() if history.knows_queue else {"queue_seconds", "p95_queue_seconds"}
        missing |= set() if history.knows_cold_start else {"cold_start_seconds"}
        return replace(
            _timings(history, history.spilled_bytes > 0),
            dbus=settle(bill.dbus) if bill else None,
            cost=self._paid,
            weekly_cost=self._paid if whole_week else None,
            missing=frozenset(missing),
        )

    def replayed(self, run: Run, clusters: Steps, setup: Setup, spilled: Flags) -> Outcome:
        hours = self.scale * self._hours(clusters, end_ms := self._end(clusters))
        dbus, price = hours * self.pricing.dbus_per_hour[setup.size], self.price(setup)
        machines = self.pricing.machine_cost_per_hour(setup.size, setup.warehouse_type)
        return replace(
            _timings(run, spilled),
            dbus=settle(dbus),
            cost=None if price is None else dbus * price,
            weekly_cost=self._weekly(dbus, price, end_ms),
            weekly_machine_cost=self._weekly(hours, machines, end_ms),
        )

    def billed_part(self, clusters: Steps) -> float:
        """The current configuration's DBUs in the time that the bill covers."""
        until = min(self.bill.until_ms if self.bill else 0, self._end(clusters))
        return self._hours(clusters, until) * self.pricing.dbus_per_hour[self.history.setup.size]

    def bill_error(self, clusters: Steps) -> float:
        return abs(self.billed_part(clusters) / self.bill.dbus - 1) if self.bill else 0.0

    def price(self, setup: Setup) -> float | None:
        """Another type gets the bill's discount or surcharge, so that the two costs compare."""
        old, new = self.history.setup.warehouse_type, setup.warehouse_type
        usual, price = self.pricing.dbu_price(old), self.pricing.dbu_price(new)
        if self.bill is None or self._paid is None or new in self.pricing.negotiated_price:
            return price
        paid = self._paid / self.bill.dbus
        return paid if old == new else price and usual and paid * price / usual

    def cost_basis(self, setup: Setup) -> CostBasis:
        apart, pricing = not setup.serverless, self.pricing
        machines = "; cloud machines are billed apart" if apart else ""
        if self._paid is not None:
            label = f"estimated from billed prices{machines}"
            return CostBasis(self.price(setup), "bill", apart, label)
        own = pricing.discount or setup.warehouse_type in pricing.negotiated_price
        label = f"estimated at {'your' if own else 'list'} prices{machines}"
        return CostBasis(self.price(setup), "list_price", apart, label)

    @property
    def _paid(self) -> float | None:
        bill, kind = self.bill, self.history.setup.warehouse_type
        return self.pricing.billed_cost(bill.dbus, bill.dollars, kind) if bill else None

    def _end(self, clusters: Steps) -> float:
        """A history that is cut off at its last statement is followed until the warehouse stops."""
        if not (self.history.ends_abruptly and len(clusters.times)):
            return self.history.period.end_ms
        stops = clusters.levels[-1] == 0
        return float(clusters.times[-1] if stops else self.history.ended.max())

    def _hours(self, clusters: Steps, until: float) -> float:
        return clusters.area(self.history.period.start_ms, until) / HOUR_MS

    def _weekly(self, amount: float, price: float | None, end_ms: float) -> float | None:
        period = self.history.period
        if price is None or period.length_ms < ONE_DAY_MS:
            return None
        return amount * price * WEEK_MS / (max(end_ms, period.end_ms) - period.start_ms)


def weekly_saving(before: Outcome, after: Outcome) -> float | None:
    """Machines count only where a change of type adds them: their price is an assumption."""
    if before.weekly_cost is None or after.weekly_cost is None:
        return None
    machines = 0 if before.weekly_machine_cost else after.weekly_machine_cost or 0
    return before.weekly_cost - after.weekly_cost - machines


def _timings(times: Run | History, spilled: Flags) -> Outcome:
    return Outcome(
        dbus=None,
        queue_seconds=_seconds(times.queue_ms.sum()),
        cold_start_seconds=_seconds(times.cold_start_ms.sum()),
        p95_seconds=p95_seconds(times.cold_start_ms + times.queue_ms + times.run_ms),
        p95_queue_seconds=p95_seconds(times.queue_ms),
        run_seconds=_seconds(times.run_ms.sum()),
        spilling_run_seconds=_seconds(times.run_ms[spilled].sum()),
        cost=None,
        weekly_cost=None,
        weekly_machine_cost=None,
    )


def _seconds(milliseconds: float) -> float:
    return round(float(milliseconds)) / SECOND_MS


def p95_seconds(milliseconds: Floats) -> float:
    nearest_rank = (95 * len(milliseconds) + 99) // 100 - 1
    if np.count_nonzero(milliseconds > 0) < len(milliseconds) - nearest_rank:
        return 0.0  # Most waits are, and counting is quicker than ranking.
    return _seconds(np.partition(milliseconds, nearest_rank)[nearest_rank])

"""Politeness: the gap between requests to a site, and how many a host gets at once."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING

from asynccrawl.errors import NodeError
from asynccrawl.model import Reason
from asynccrawl.net.sockets import Sockets

if TYPE_CHECKING:
    from aiolimiter import AsyncLimiter

_FIRST_BACKOFF_GAP = 0.05
_LONGEST_BACKOFF_GAP = 30.0
_BACKOFF_HALF_LIFE = 15.0  # seconds without a request
_LONGEST_HOLD = 2.0


def long_pause(seconds: float) -> NodeError:
    return NodeError(Reason.HTTP_ERROR, f"the host asked for a pause of {seconds:,.0f} s")


class RateLimiter:
    """The gap between the starts of requests to one site, which all its subdomains and all sources share."""

    def __init__(self) -> None:
        self.demands: dict[object, float] = {}
        """The gap that each running source, or robots.txt, asks for. The longest holds."""
        self._turn = asyncio.Lock()
        self._limiter: AsyncLimiter | None = None
        self._last_sent = 0.0
        self._sent: asyncio.Event | None = None

    def gap(self, host: "Host") -> float:
        return max(host.backoff_gap, *self.demands.values(), 0.0)

    async def wait(self, host: "Host", sockets: Sockets, longest_pause: float) -> None:
        """Wait for a turn, and take a slot. The slot is last, so that no pause or gap keeps one from other hosts."""
        while True:
            sockets.hosts.discard(host)
            while (pause := host.paused_until - monotonic()) > 0:  # it may grow meanwhile
                if pause > longest_pause:
                    raise long_pause(pause)
                await asyncio.sleep(pause)
            if self.gap(host):
                async with self._turn:
                    await self._keep(self.gap(host))
                    await sockets.acquire()
            else:
                sockets.hosts.add(host)
                await sockets.acquire()
            if host.paused_until <= monotonic():
                self._last_sent = monotonic()
                return
            sockets.release()

    def sending(self) -> Callable[[], None]:
        """Hold the next turn until the function returned is called, and count the gap from then.

        Connecting, or a busy loop, can keep a request back well after its turn has come.
        """
        self._sent = event = asyncio.Event()

        def sent() -> None:
            if not event.is_set():
                self._last_sent = monotonic()
                event.set()

        return sent

    async def _keep(self, gap: float) -> None:
        if not gap:
            return
        if self._limiter is None or self._limiter.time_period != gap:
            from aiolimiter import AsyncLimiter

            self._limiter = AsyncLimiter(1, gap)  # its rate cannot be changed
        await self._limiter.acquire()
        if self._sent and not self._sent.is_set():
            with suppress(TimeoutError):  # a subdomain that cannot be reached must not stop the whole site
                await asyncio.wait_for(self._sent.wait(), _LONGEST_HOLD)
        while (early := self._last_sent + gap - monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(early)


class Host:
    """One server's share of requests. Like TCP it starts low, grows while answers come, and halves on trouble."""

    def __init__(self, sockets: Sockets) -> None:
        self.ceilings: dict[object, int] = {}
        """The concurrency that each running source allows. The lowest holds."""
        self.paused_until = 0.0
        self.paused_for = ""
        self.backoff_gap = 0.0
        self._sockets = sockets
        self._window = 2.0
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._recent_latency = self._usual_latency = 0.0
        self._last_cut = self._last_released = 0.0
        self._has_relented = False

    async def acquire(self) -> None:
        if self.backoff_gap and not self._active:
            self.backoff_gap *= 0.5 ** ((monotonic() - self._last_released) / _BACKOFF_HALF_LIFE)
        if not self._waiting and self._has_room():
            self._active += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._active -= 1
        self._last_released = monotonic()
        self._admit()
        if not self._active:
            self._sockets.hosts.discard(self)

    def answered(self, latency: float) -> None:
        self._recent_latency += (latency - self._recent_latency) * (0.3 if self._usual_latency else 1)
        self._usual_latency += (latency - self._usual_latency) * (0.03 if self._usual_latency else 1)
        slowing = self._recent_latency > 2 * self._usual_latency + 0.25
        self._window = max(1.0, min(self._window + (-1 if slowing else 1), self._ceiling()))
        self.backoff_gap = self.backoff_gap * 0.98 if self.backoff_gap > 0.005 else 0.0

    def failed(self, started: float) -> None:
        if started > self._last_cut:  # requests that were in flight together are one sign of trouble, not many
            self._window = max(1.0, self._window / 2)
            self._last_cut = monotonic()

    def pause(self, seconds: float, why: str) -> None:
        if (until := monotonic() + seconds) > self.paused_until:
            self.paused_until, self.paused_for = until, why

    def refused(self, started: float) -> None:
        """Take a 429 or 503 to mean too fast."""
        # Only a refusal that a retry cures shows a rate limit. No pace would cure an outage, or a broken page.
        if started > self._last_cut and (self._has_relented or not self.backoff_gap):
            self.backoff_gap = min(max(2 * self.backoff_gap, _FIRST_BACKOFF_GAP), _LONGEST_BACKOFF_GAP)
            self._has_relented = False
        self.failed(started)

    def relented(self) -> None:
        """A request that was refused has now been answered."""
        self._has_relented = True

    def _ceiling(self) -> int:
        return min(self.ceilings.values()) if self.ceilings else 1

    def _has_room(self) -> bool:
        return self._active + 1 <= self._window and self._active < min(self._ceiling(), self._sockets.share)

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            if not (turn := self._waiting.popleft()).done():
                self._active += 1
                turn.set_result(None)

"""Telling a dead host from a few broken pages, so that a run need not time out on every queued URL."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count
from time import monotonic

from asynccrawl.errors import NodeError

_FAILURES_BEFORE_PROBING = 3


class CircuitBreaker:
    """One source's view of one host, for one run."""

    def __init__(self, patience: float) -> None:
        self.down: NodeError | None = None
        self._patience = patience
        self._probe_url: str | None = None
        self._failing: list[str] = []
        self._probing = asyncio.Lock()

    @property
    def is_probing(self) -> bool:
        return self._probing.locked()

    async def wait(self) -> None:
        """Hold a request back while the host is being probed, and fail it at once if the host is down."""
        if self.is_probing:
            async with self._probing:
                pass
        self.check()

    def check(self) -> None:
        if self.down:
            raise NodeError(self.down.reason, self.down.detail)

    def answered(self, url: str) -> None:
        self._probe_url = url
        self._failing.clear()

    async def failed(self, url: str, error: NodeError, answers: Callable[[str], Awaitable[bool]]) -> None:
        """After several URLs fail in a row, ask again for one that worked, until it does or patience runs out."""
        if url not in self._failing:
            self._failing.append(url)
        if len(self._failing) < _FAILURES_BEFORE_PROBING or self.down or self.is_probing:
            return
        async with self._probing:
            candidates = [self._probe_url] if self._probe_url else list(self._failing)
            give_up = monotonic() + self._patience
            for attempt in count():
                if await answers(candidates[attempt % len(candidates)]) or not self._failing:
                    self._failing.clear()
                    return
                if (left := give_up - monotonic()) <= 0:
                    self.down = NodeError(error.reason, f"the host is down ({error.detail})")
                    return
                await asyncio.sleep(min(0.25 * 2**attempt, 5.0, left))

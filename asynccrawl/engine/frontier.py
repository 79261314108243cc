"""The window of pending nodes that is in memory. The store has the rest."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from asynccrawl.store.outcomes import NodeRow

_WINDOW = 512
_QUEUES_AT_ONCE = 8

Wants = dict[str, tuple[set[int], int]]
"""By queue: the nodes already taken, and how many more to claim."""


@dataclass
class Queue:
    concurrency: int
    waiting: deque[NodeRow] = field(default_factory=deque)
    taken: set[int] = field(default_factory=set)
    """Waiting, being visited, or not yet committed."""
    active: int = 0
    has_more: bool = True


class Frontier:
    """Serves queues in turn, each up to its own concurrency, so that a stalled host holds up no other."""

    def __init__(self, concurrency: Callable[[str], int]) -> None:
        self.size = 0
        """Pending nodes, in memory or not."""
        self._concurrency = concurrency
        self._queues: dict[str, Queue] = {}
        self._ready: deque[Queue] = deque()
        self._active = 0
        self._most_active = _QUEUES_AT_ONCE * concurrency("")

    def grew(self, queued: Counter[str]) -> None:
        self.size += queued.total()
        for name in queued:
            if name not in self._queues:
                self._queues[name] = Queue(self._concurrency(name))
            self._queues[name].has_more = True

    def reopen(self, pending: Counter[str]) -> None:
        self.size = 0
        self.grew(pending)

    def wants(self) -> Wants:
        return {name: (set(queue.taken), self._window - len(queue.waiting)) for name, queue in self._low()}

    def is_low(self) -> bool:
        return any(queue.has_more for _, queue in self._low())

    def is_starved(self) -> bool:
        """Whether only a commit can bring more work."""
        return not self._ready

    def filled(self, name: str, nodes: list[NodeRow], has_more: bool) -> None:
        queue = self._queues.setdefault(name, Queue(self._concurrency(name)))
        queue.taken.update(node.id for node in nodes)
        queue.has_more = has_more

    def add(self, node: NodeRow) -> None:
        queue = self._queues[node.queue]
        if not queue.waiting:
            self._ready.append(queue)
        queue.waiting.append(node)

    def next(self) -> NodeRow | None:
        if self._active < self._most_active:
            for _ in range(len(self._ready)):
                queue = self._ready[0]
                self._ready.rotate(-1)
                if queue.active < queue.concurrency:
                    queue.active += 1
                    self._active += 1
                    if len(queue.waiting) == 1:
                        self._ready.pop()
                    return queue.waiting.popleft()
        return None

    def visited(self, node: NodeRow) -> None:
        self._queues[node.queue].active -= 1
        self._active -= 1

    def committed(self, node: NodeRow) -> None:
        self._queues[node.queue].taken.discard(node.id)
        self.size -= 1

    @property
    def _window(self) -> int:
        return max(_WINDOW * _QUEUES_AT_ONCE // max(len(self._queues), _QUEUES_AT_ONCE), 8)

    def _low(self) -> Iterator[tuple[str, Queue]]:
        low = self._window // 2
        return ((name, queue) for name, queue in self._queues.items() if len(queue.waiting) < low)

"""The window of pending nodes that is in memory. The store has the rest."""

from collections import Counter, OrderedDict, deque
from collections.abc import Callable

from msgspec import Struct, field

from asynccrawl.net.sockets import connection_limit
from asynccrawl.store.outcomes import NodeRow

_WINDOW = 512
_LEAST_WINDOW = 16
_QUEUES_AT_ONCE = 8
_OPEN_QUEUES = 512
_TURN = 32  # visits

Wants = dict[str, tuple[set[int], int]]
"""By queue: the nodes already taken, and how many more to claim."""


class Queue(Struct):
    concurrency: int
    waiting: deque[NodeRow] = field(default_factory=deque)
    taken: set[int] = set()
    """Waiting, being visited, or not yet committed."""
    active: int = 0
    has_more: bool = True
    visits: int = 0


class Frontier:
    """Serves queues in turn, each up to its own concurrency, so that a stalled host holds up no other.

    Only so many queues are open at once, and no step looks at the others, so its cost does not grow with hosts.
    """

    def __init__(self, concurrency: Callable[[str], int], is_throttled: Callable[[str], bool]) -> None:
        self.size = 0
        """Pending nodes, in memory or not."""
        self._concurrency, self._is_throttled = concurrency, is_throttled  # of a queue's name, and of a URL
        self._open: dict[str, Queue] = {}
        self._unopened: OrderedDict[str, None] = OrderedDict()
        self._ready: OrderedDict[str, Queue] = OrderedDict()  # those that could start a visit, in turn
        self._low: set[str] = set()  # those that are running out, while the store has more
        self._waiting = self._active = 0
        # With more hosts under way than connections can stay open, none would be used twice.
        each = concurrency("")
        self._most_active = min(_QUEUES_AT_ONCE * each, max(2 * each, connection_limit() * 3 // 4))

    def grew(self, queued: Counter[str]) -> None:
        self.size += queued.total()
        for name in queued:
            if queue := self._open.get(name):
                queue.has_more = True
                self._review(name, queue)
            else:
                self._unopened[name] = None
        self._open_more()

    def reopen(self, pending: Counter[str]) -> None:
        self.size = 0
        self.grew(pending)

    def wants(self) -> Wants:
        # While queues are few, what a commit is about to add to them is claimed in the same transaction.
        is_few, window = len(self._open) <= _QUEUES_AT_ONCE, self._window
        low = {name: each for name, each in self._open.items() if (each.has_more or is_few) and self._has_room(each)}
        self._low.intersection_update(low)  # the window may have shrunk
        return {name: (set(each.taken), window - len(each.waiting)) for name, each in low.items()}

    def is_low(self) -> bool:
        """Whether claiming cannot wait for the next commit."""
        return bool(self._low) and len(self._ready) < min(self._most_active, _OPEN_QUEUES // 4)

    def is_starved(self) -> bool:
        """Whether only a commit can bring more work."""
        return not self._waiting

    def filled(self, name: str, nodes: list[NodeRow], has_more: bool) -> None:
        self._unopened.pop(name, None)
        queue = self._open.setdefault(name, Queue(self._concurrency(name)))
        queue.taken.update(node.id for node in nodes)
        queue.has_more = has_more
        self._review(name, queue)

    def add(self, node: NodeRow) -> None:
        queue = self._open[node.queue]
        queue.waiting.append(node)
        self._waiting += 1
        self._review(node.queue, queue)

    def next(self) -> NodeRow | None:
        if self._active >= self._most_active or not self._ready:
            return None
        name, queue = self._ready.popitem(last=False)
        node = queue.waiting.popleft()
        queue.active += 1
        self._active += 1
        self._waiting -= 1
        self._review(name, queue)
        return node

    def visited(self, node: NodeRow) -> None:
        queue = self._open[node.queue]
        queue.active -= 1
        queue.visits += 1
        self._active -= 1
        self._review(node.queue, queue)
        # Among many, a host keeps its place for a while, or each request would need a new connection.
        # A throttled one would only sleep in it.
        if queue.waiting and not queue.active and queue.visits % _TURN and not self._is_throttled(node.url or ""):
            self._ready.move_to_end(node.queue, last=False)

    def committed(self, node: NodeRow) -> None:
        queue = self._open[node.queue]
        queue.taken.discard(node.id)
        self.size -= 1
        if not queue.taken:
            self._review(node.queue, queue)

    @property
    def _window(self) -> int:
        return max(_WINDOW * _QUEUES_AT_ONCE // max(len(self._open), _QUEUES_AT_ONCE), _LEAST_WINDOW)

    def _has_room(self, queue: Queue) -> bool:
        return len(queue.waiting) < self._window // 2

    def _review(self, name: str, queue: Queue) -> None:
        """Put a queue where it belongs, after any change to it."""
        if queue.waiting and queue.active < queue.concurrency:
            self._ready[name] = queue
        if queue.has_more and self._has_room(queue):
            self._low.add(name)
            return
        self._low.discard(name)
        if not (queue.has_more or queue.taken):
            del self._open[name]
            self._open_more()

    def _open_more(self) -> None:
        while self._unopened and len(self._open) < _OPEN_QUEUES:
            name, _ = self._unopened.popitem(last=False)
            self._open[name] = Queue(self._concurrency(name))
            self._low.add(name)

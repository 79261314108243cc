"""A worker's memory. It has a ceiling, so that a file that explodes fails alone, and the machine does not swap."""

import sys

MOST_BYTES = 3 << 30
_KEPT_BYTES = 32 << 20

_before: list[tuple[int, int]] = []


def keep_freed() -> None:
    """glibc keeps twice the largest block ever freed. With less, each large page would fault in its memory anew."""
    bytes(_KEPT_BYTES // 2)


def limit() -> None:
    """Only Linux counts all of a process's heap against a limit."""
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY:  # a limit that the user has set stays
            _before.append((soft, hard))
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, hard))


def lift() -> None:
    """Make room for a model whose size the user has chosen."""
    if sys.platform == "linux" and _before:
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, _before.pop())

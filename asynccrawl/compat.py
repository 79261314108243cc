"""What a later Python has in its standard library."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

T = TypeVar("T")


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(values)
    while batch := list(islice(rest, size)):
        yield batch

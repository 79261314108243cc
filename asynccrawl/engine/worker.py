"""A worker process: it reads jobs from its standard input until that closes, and answers them in order."""

import gc
import logging
import os
import pickle
import signal
import struct
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from typing import Any

from asynccrawl.errors import CrawlError, NodeError
from asynccrawl.extraction import memory
from asynccrawl.model import Reason

LENGTH = struct.Struct("<Q")
_PIPE_BYTES = 1 << 20
_SLIPS = (ArithmeticError, AssertionError, AttributeError, ImportError, LookupError, NameError, TypeError)


# A source gives the same function for every page, so it is converted once. What is bound to it must not change.
dump_function = lru_cache(maxsize=64)(pickle.dumps)
load_function = lru_cache(maxsize=64)(pickle.loads)


def perform(function: Callable[..., Any], *args: Any) -> Any:
    """Run a job. What a parsing library raises is a fault of this one input; a slip of our own code is not."""
    try:
        return function(*args)
    except CrawlError:
        raise
    except MemoryError:
        raise NodeError(Reason.TOO_LARGE, "reading it takes more memory than a worker may have") from None
    except Exception as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if isinstance(error, _SLIPS) and frame.f_globals.get("__name__", "").startswith("asynccrawl."):
            raise NodeError.internal(error) from None
        raise NodeError(Reason.UNREADABLE, f"{type(error).__name__}: {error}") from None


def preload(module: str) -> None:
    import_module(module)


def serve() -> None:
    jobs, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # with room for whole pages, neither side waits for the other to take half of one
            fcntl.fcntl(jobs, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    os.dup2(2, 1)  # so that a library that prints cannot corrupt the answers
    logging.getLogger().addHandler(logging.NullHandler())
    if not sys.warnoptions:  # a parser's would land on the user's terminal, once for each worker
        warnings.simplefilter("ignore")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    memory.limit()
    memory.keep_freed()
    gc.set_threshold(200_000)  # jobs make many objects and next to no cycles
    while True:
        try:
            function, args, deadline = pickle.load(jobs)
        except (EOFError, pickle.UnpicklingError):  # the parent has gone, perhaps in the middle of a job
            break
        _set_alarm(int(deadline) + 5)
        try:
            answer = pickle.dumps((True, perform(load_function(function), *args)), pickle.HIGHEST_PROTOCOL)
        except CrawlError as error:
            answer = pickle.dumps((False, error))
        _set_alarm(0)
        try:
            answers.write(LENGTH.pack(len(answer)) + answer)
            answers.flush()
        except OSError:
            break
    os._exit(0)


def _set_alarm(seconds: int) -> None:
    """The parent keeps the deadline. This ends a worker that is stuck in C after its parent has died."""
    if sys.platform != "win32":
        signal.alarm(seconds)

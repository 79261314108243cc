"""A run's progress: a live display on a terminal, and a plain line now and then anywhere else."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic
from typing import TYPE_CHECKING

from asynccrawl.cli.output import note, one_line, span
from asynccrawl.model import Progress

if TYPE_CHECKING:
    from asynccrawl.engine.run import Run

_FRAME_SECONDS = 0.2
_FIRST_LINE_SECONDS, _LONGEST_SILENCE = 2.0, 60.0


@asynccontextmanager
async def showing_progress(run: "Run", quiet: bool) -> AsyncIterator[None]:
    if quiet:
        yield
        return
    is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    display = asyncio.create_task(_draw(run) if is_live else _log(run))
    try:
        yield
    finally:
        display.cancel()
        await asyncio.wait([display])


def _figures(progress: Progress) -> list[str]:
    delay = f"delay {progress.delay:.2g} s" if progress.delay < 10 else f"delay {span(progress.delay)}"
    return [
        f"{progress.done:,} done",
        f"{progress.queued:,} queued",
        f"{progress.failed:,} failed",
        f"{progress.rate:,.{0 if progress.rate >= 10 else 1}f} pages/s",
        f"waiting: {progress.waiting}" if progress.waiting else delay,
    ]


async def _log(run: "Run") -> None:
    """Ever less often, so that a night's crawl leaves a log that can be read."""
    pause = _FIRST_LINE_SECONDS
    while True:
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_SILENCE)
        for each in run.progress:
            note(f"{each.source}: {', '.join(_figures(each))}")


async def _draw(run: "Run") -> None:
    await asyncio.sleep(_FRAME_SECONDS)
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    def frame(progress: Progress) -> Group:
        heading = Table.grid(padding=(0, 2))
        name = Text(one_line(progress.source), "bold", no_wrap=True, overflow="ellipsis")
        bar = ProgressBar(max(progress.done + progress.queued, 1), progress.done, width=30)
        heading.add_row(name, bar, Text(span(monotonic() - started), "dim", no_wrap=True))
        styles = (
            "green",
            "",
            "red" if progress.failed else "dim",
            "",
            "" if progress.delay or progress.waiting else "dim",
        )
        return Group(heading, Text("   ").join(map(Text, _figures(progress), styles)))

    started = monotonic() - _FRAME_SECONDS
    with Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:
        while True:
            live.update(Group(*map(frame, run.progress)), refresh=True)
            await asyncio.sleep(_FRAME_SECONDS)

"""How a website's pages are rendered."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from asynccrawl.declaration import EXTRACTION, Settings, not_blank, setting

_step = partial(setting, group="browser", affects=EXTRACTION)


@dataclass(frozen=True, kw_only=True)
class Browser(Settings):
    """How pages are rendered in Chromium. Needs the `browser` extra."""

    wait_for: str | None = _step(None, "read a rendered page once this matches", "SELECTOR", check=not_blank)
    # A function is given the Playwright page.
    script: str | Callable[[Any], Awaitable[object]] | None = _step(None, "JavaScript to run on each page", "SCRIPT")
    explore: bool = _step(True, "scroll a rendered page, and open its folded sections and tabs")
    timeout: float = setting(30.0, "time for one page, besides what the throttle makes it wait", "SECONDS", above=0)
    tabs: int = setting(4, "how many pages are rendered at once", least=1)
    executable: str | Path | None = setting(
        None, "the Chromium or Chrome to use, if not the one found", "PROGRAM", group="browser", flag="--browser"
    )
    sandbox: bool = setting(True, "use Chromium's sandbox, which it cannot as root")

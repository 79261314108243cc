"""Everything that is printed goes through here, so that crawled text can never drive the terminal."""

import io
import shlex
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from asynccrawl.net.secrets import redact
from asynccrawl.regexes import lazy_regex

# Control characters but tab and newline, and the overrides that make text read backwards.
_CONTROLS = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# What JSON allows raw, but a terminal obeys or a reader of lines takes for a line's end.
_RAW_IN_JSON = lazy_regex(b"\xc2[\x80-\x9f]|\xe2\x80[\xa8\xa9]")


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def say(text: str = "") -> None:
    """Print data, on stdout."""
    print(printable(text))


def note(text: str = "") -> None:
    """Print progress or advice, on stderr. That nobody is listening is no reason to stop the work."""
    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        print(printable(redact(text)), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    note(f"warning: {one_line(message)}")


def complain(message: str) -> None:
    for line in message.splitlines():
        note(f"error: {line}")


def as_json(value: object) -> bytes:
    return _RAW_IN_JSON.sub(lambda raw: b"\\u%04x" % ord(raw[0].decode()), msgspec.json.encode(value))


def show_json(value: object) -> None:
    """Print UTF-8 JSON: indented on a terminal, and otherwise on one line."""
    data = as_json(value)
    sys.stdout.flush()
    sys.stdout.buffer.write((msgspec.json.format(data) if sys.stdout.isatty() else data) + b"\n")
    sys.stdout.buffer.flush()


def table(rows: Sequence[Sequence[str | int | None]], header: Sequence[str] = (), indent: str = "") -> str:
    """Align rows in columns, with numbers to the right."""
    if not rows:
        return ""
    numeric = [any(isinstance(cell, int) for cell in column) for column in zip(*rows, strict=True)]
    lines = [
        [f"{cell:,}" if isinstance(cell, int) else one_line(cell or "") for cell in row]
        for row in ([header, *rows] if header else rows)
    ]
    # One very long cell should not push every other row's next column off the screen.
    widths = [max((len(cell) for cell in column if len(cell) <= 72), default=0) for column in zip(*lines, strict=True)]
    return "\n".join(
        indent
        + "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(line, widths, numeric, strict=True)
        ).rstrip()
        for line in lines
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


def ago(moment: float | None) -> str:
    return "never" if moment is None else f"{span(max(time.time() - moment, 0))} ago"


def command(args: Namespace, *words: str, config: bool = False) -> str:
    """Spell a command that is safe to paste, and works on the same database and, if asked, configuration."""
    if args.db != Path("crawl.db"):
        words += "--db", str(args.db)
    if config and getattr(args, "config", None):
        words += "--config", str(args.config)
    return shlex.join(["asynccrawl", *map(one_line, words)])

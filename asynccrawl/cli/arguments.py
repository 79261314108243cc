"""The parser, the options that commands share, and the kinds of value that options take."""

import re
from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter, Namespace, _ActionsContainer
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from asynccrawl.errors import UsageError
from asynccrawl.hints import suggestion

Handler = Callable[[Namespace], Awaitable[int | None]]
"""Does a command's work, and returns its exit code if that is not 0."""

_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_BYTES = {"": 1, "b": 1, "k": 10**3, "kb": 10**3, "m": 10**6, "mb": 10**6, "g": 10**9, "gb": 10**9}
_LARGEST = 10**15  # far inside what SQLite's integers and the clock can hold


class Parser(ArgumentParser):
    """Reports a mistake in one line, without the usage text."""

    def __init__(self, prog: str, description: str) -> None:
        formatter = partial(HelpFormatter, max_help_position=34)
        super().__init__(prog, description=description, allow_abbrev=False, formatter_class=formatter)
        self._examples: Mapping[str, str] = {}

    def lead_with(self, examples: Mapping[str, str], flags: Sequence[str]) -> None:
        """Begin the help with these arguments and what they do, and then with these flags."""
        self._examples = examples
        first = self.add_argument_group("most used")
        for action in map(self._option_string_actions.__getitem__, flags):
            next(each for each in self._action_groups if action in each._group_actions)._group_actions.remove(action)
            first._group_actions.append(action)
        self._action_groups.insert(0, self._action_groups.pop())

    def format_help(self) -> str:
        examples = "".join(f"  # {use}\n  {self.prog} {words}".rstrip() + "\n" for words, use in self._examples.items())
        return super().format_help().replace("\nmost used:", f"\nexamples:\n{examples}\nmost used:", 1)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message.removeprefix("argument "))

    def parse(self, words: Sequence[str]) -> Namespace:
        for word in words:
            if re.search("[\ud800-\udfff]", word):
                self.error("an argument is not valid text in this terminal's encoding")
        # Intermixed parsing allows options between the positionals, but loses track of `--`.
        args, unknown = (self.parse_known_args if "--" in words else self.parse_known_intermixed_args)(words)
        if options := [word.partition("=")[0] for word in unknown if word.startswith("-")]:
            hint = suggestion(options[0], self._option_string_actions, 0.7) or f"; see {self.prog} --help"
            self.error(f"there is no option {options[0]}{hint}")
        if unknown:
            self.error(f"too many arguments; see {self.prog} --help")  # unquoted, since a stray word may be a secret
        return args


def add_database(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--db", type=_database, default="crawl.db", metavar="PATH", help="the database (default: crawl.db)"
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_quiet(parser: _ActionsContainer) -> None:
    parser.add_argument("-q", "--quiet", action="store_true", help="print only errors and warnings")


def add_workers(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--workers", type=count, metavar="N", help="processes for parsing (default: one a core, up to 8)"
    )


def add_identities(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--as", action="append", dest="identities", metavar="IDENTITY", help="as this reader; repeat for their groups"
    )


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=path, metavar="FILE", help="the configuration (default: asynccrawl.toml)")


def path(text: str) -> Path:
    if not text.strip():
        raise ArgumentTypeError("a path cannot be empty")
    try:
        return Path(text).expanduser()
    except RuntimeError:  # no such user
        return Path(text)


def _database(text: str) -> Path:
    database = path(text)
    try:
        Path(f"{database}-search-journal").exists()  # the longest name among the files that go with it
    except OSError as error:
        raise ArgumentTypeError(f"cannot use {database}: {error.strerror}") from None
    return database


def rule(text: str) -> str:
    if re.fullmatch(r"[“„‘'].*[”“’']", text.strip()):  # a word processor's, or single ones in cmd.exe
        raise ArgumentTypeError(f"the shell left the quotes on {text}: use straight double quotes")
    return text


def whole(text: str, least: int = 0) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", text := text.strip()) or int(text) < least:
        raise ArgumentTypeError(f"takes a whole number, {least} or more, not {text!r}")
    return int(text)


def count(text: str) -> int:
    return whole(text, 1)


def duration(text: str) -> float:
    """Seconds, from `90`, `250ms` or `1h30m`."""
    parts = re.split(r"(?<=[a-z])\s*(?=\d)", text.strip().lower())
    return sum(_quantity(part, _SECONDS, f"a time such as 0.5, 90s, 20m, 36h or 7d, not {text!r}") for part in parts)


def size(text: str) -> int:
    """Bytes, from `500000` or `20MB`."""
    return round(_quantity(text.strip().lower(), _BYTES, f"a size such as 500kB or 20MB, not {text!r}"))


def share(text: str) -> float:
    """A fraction, from `0.25` or `25%`."""
    wanted = f"a share such as 0.25 or 25%, not {text!r}"
    if (value := _quantity(text.strip(), {"": 1, "%": 0.01}, wanted)) > 1:
        raise ArgumentTypeError(f"takes {wanted}")
    return value


def _quantity(text: str, units: Mapping[str, float], wanted: str) -> float:
    found = re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+)\s*(\D*)", text)
    if not found or found[2] not in units or (value := float(found[1]) * units[found[2]]) > _LARGEST:
        raise ArgumentTypeError(f"takes {wanted}")
    return value


def add_address(parser: ArgumentParser, port: int) -> None:
    add = parser.add_argument
    add("--port", type=_port, default=port, metavar="N", help=f"0 for any free one (default: {port})")
    add("--host", type=_host, default="127.0.0.1", help="the address or name to listen on (default: 127.0.0.1)")


def _port(text: str) -> int:
    if (port := whole(text)) > 65_535:
        raise ArgumentTypeError(f"takes a number up to 65535, not {port}")
    return port


def _host(text: str) -> str:
    if not (host := text.strip().strip("[]")):
        raise ArgumentTypeError("cannot be empty; 0.0.0.0 means every address")
    return host

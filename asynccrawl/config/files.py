"""The files that people write: asynccrawl.toml, and lists of exclusions."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass, replace
from inspect import isabstract
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asynccrawl.config.catalogue import DESTINATION, EMBEDDING, SINKS, SOURCES, built_in
from asynccrawl.config.layers import MERGED, keys_of
from asynccrawl.config.reader import Reader
from asynccrawl.declaration import INVALID, Place
from asynccrawl.errors import UsageError
from asynccrawl.hints import suggestion
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.settings import Source

if TYPE_CHECKING:
    from asynccrawl.search.settings import Embedding
    from asynccrawl.sinks.protocol import Destination, Sink

DEFAULT_PATH = Path("asynccrawl.toml")
_SECTIONS = ("sources", "sinks", "embedding")
_ASIDE = lazy_regex(r"^[ \t]*(#|// |```).*", re.MULTILINE)
# In quotes, after a bullet, or one of several on a line: it would match nothing, and nothing would be left out.
_NO_RULE = lazy_regex(r"""^["'“”„‘’«`]|^[-*•]\s|,$|\t|^(/|https?://).*(\s/|[\s;]https?://)""")
_INVISIBLE = "\u00a0\u200b\ufeff"
_MAX_BYTES = 50_000_000


@dataclass(frozen=True, kw_only=True)
class Config:
    path: Path | None = None
    sources: Mapping[str, Source] = field(default_factory=dict)
    sinks: Mapping[str, "Sink | Destination"] = field(default_factory=dict)
    embedder: "Embedding | None" = None
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The keys that each source's table has, those of a table within it as `extraction.drop`."""


def load(path: Path | None = None, *, secrets: bool = True) -> Config:
    """Read and validate a file, by default ./asynccrawl.toml if there is one. Raises UsageError with every problem.

    `secrets=False` spares a command that sends no credentials from having them all at hand.
    """
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = Path(path or DEFAULT_PATH)
    try:
        document = tomllib.loads(text := _read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}{_syntax_hint(text, str(error))}") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply") from None

    reader = Reader(path.absolute().parent, secrets=secrets)
    for key in document:
        if key not in _SECTIONS:
            hint = suggestion(key, _SECTIONS) or "; the file holds [sources.NAME], [sinks.NAME] and [embedding]"
            reader.problem((key,), f"unknown key{hint}")
    sources = _section(reader, document, "sources", _source)
    sinks = _section(reader, document, "sinks", _sink)
    embedder = None
    if "embedding" in document:
        embedder = reader.read(built_in(EMBEDDING), document["embedding"], ("embedding",))
    reader.finish(f"{path}: ")
    # Only the disk can tell a folder beside the file from a name on the hub.
    if embedder and embedder.is_local and (folder := path.parent / embedder.model).is_dir():
        embedder = replace(embedder, model=str(folder.absolute()))
    keys = {
        name: [key for key in keys_of(document["sources"][name]) if key not in ("type", "name")] for name in sources
    }
    return Config(path=path, sources=sources, sinks=sinks, embedder=embedder, keys=keys)


class LiveConfig:
    """For a server. If it kept what it first read, its next crawl would undo a restriction that was added since."""

    def __init__(self, config: Config) -> None:
        self._config, self._named = config, config.path
        self._read_at = self._modified()

    def now(self) -> Config:
        if (modified := self._modified()) != self._read_at:
            self._config, self._read_at = load(self._named, secrets=False), modified
        return self._config

    def last_good(self) -> Config:
        with suppress(UsageError):
            self.now()
        return self._config

    def _modified(self) -> int | None:
        path = self._named or DEFAULT_PATH
        return path.stat().st_mtime_ns if path.exists() else None


def read_patterns(path: Path) -> list[str]:
    """Read URLs and globs from a JSON array, or one a line. Either may have comment lines."""
    text = _ASIDE.sub("", _read_text(path))
    if not text.lstrip().startswith(("[", "{")):
        lines = [re.split(r"\s#", line)[0].strip().strip(_INVISIBLE) for line in text.split("\n")]
        for number, line in enumerate(lines, 1):
            if line.startswith("[") or _NO_RULE.search(line):
                raise UsageError(f"{path}, line {number}: expected one bare URL or glob a line, or else a JSON array")
        return [line for line in lines if line]
    try:
        patterns = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(patterns, list) or not all(isinstance(each, str) for each in patterns):
        raise UsageError(f"{path} must be a JSON array of strings, or have one URL or glob a line")
    return [each.strip() for each in patterns if each.strip()]


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise UsageError(f"{path} is larger than {_MAX_BYTES // 1_000_000} MB")
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path} is not UTF-8 at line {line}: save it as UTF-8") from None


def _syntax_hint(text: str, error: str) -> str:
    line = next((each for number, each in enumerate(text.split("\n"), 1) if f"line {number}," in error), "")
    if line.startswith("```"):
        return "; take out the Markdown fence"
    if "\\" in line:
        return "; put a value with backslashes in 'single quotes'"
    if set(line) & set("“”‘’"):
        return "; the line has curly quotes, where TOML needs straight ones"
    if set(line) & set(_INVISIBLE):
        return "; the line has an invisible character, such as a no-break space"
    return "; strings go in quotes, and true and false in lower case" if error.startswith("Invalid value") else ""


def _section(
    reader: Reader, document: dict[str, Any], section: str, build: Callable[[Reader, dict[str, Any], Place], Any]
) -> dict[str, Any]:
    tables, built = document.get(section, {}), {}
    if not isinstance(tables, dict):
        reader.wrong_type((section,), f"tables such as [{section}.NAME]", tables)
        return {}
    for name, table in tables.items():
        if not isinstance(table, dict):
            reader.wrong_type((section, name), f"a table such as [{section}.NAME]", table)
        elif not name or name != name.strip() or not name.isprintable():
            reader.problem((section, name), "a name is printable, with no space at either end")
        elif (dotted := _dotted_name(name, table)) != name:
            reader.problem((section, name), f'a name with a dot needs quotes: [{section}."{dotted}"]')
        else:
            built[name] = build(reader, dict(table), (section, name))
    return built


def _dotted_name(name: str, table: dict[str, Any]) -> str:
    """TOML reads [sources.example.com] as a table `com` within `example`."""
    if len(table) == 1:
        ((key, inner),) = table.items()
        if isinstance(inner, dict) and key not in MERGED and not inner.keys() & {"env", "file"}:
            return _dotted_name(f"{name}.{key}", inner)
    return name


def _source(reader: Reader, table: dict[str, Any], place: Place) -> Any:
    if (kind := _type(reader, table.pop("type", "website"), SOURCES, place)) is INVALID:
        return INVALID
    if not (isinstance(kind, type) and issubclass(kind, Source)):
        return reader.problem((*place, "type"), "not a subclass of Connector")
    if isabstract(kind):
        return reader.problem((*place, "type"), f"{kind.__name__} lacks {', '.join(sorted(kind.__abstractmethods__))}")
    if table.pop("name", place[-1]) != place[-1]:
        reader.problem((*place, "name"), "a source's name is that of its table")
    return reader.build(kind, table, place, name=place[-1], from_file=())


def _sink(reader: Reader, table: dict[str, Any], place: Place) -> Any:
    if "type" not in table:
        return reader.problem(place, f'type is missing: one of {", ".join(SINKS)}, or "module:object"')
    if (kind := _type(reader, table.pop("type"), SINKS, place)) is INVALID:
        return INVALID
    if isinstance(kind, type) and is_dataclass(kind):
        return reader.build(kind, table, place)
    for key in table:
        reader.problem((*place, key), "unknown key; only a sink that is a dataclass takes settings")
    if isinstance(kind, type) or not (hasattr(kind, "send") or isinstance(kind, built_in(DESTINATION))):
        return reader.problem(
            (*place, "type"), "a sink is an object with `async def send(batch)`, or a dataclass of one"
        )
    return kind


def _type(reader: Reader, name: object, known: Mapping[str, str], place: Place) -> Any:
    place = (*place, "type")
    if not isinstance(name, str):
        return reader.wrong_type(place, "a string", name)
    if ":" in name:
        return reader.code(name, place)
    if name not in known:
        return reader.problem(place, f"expected one of {', '.join(known)}{suggestion(name, known)}")
    return built_in(known[name])

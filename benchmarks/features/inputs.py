"""What the features are timed on: generated text with markup, as a website, as files and as a crawled database."""

import inspect
import json
import os
import random
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import pyromark

from benchmarks import generated, measure, nginx
from benchmarks.features.interfaces import run

PAGES = 300
SOURCE = "site"


class Missing(Exception):
    """A part needs a program or a package that is not installed."""


def section(number: int) -> str:
    """Return 2 kB of Markdown with a heading, inline markup, a numbered list and a table."""
    first, second, third, fourth = generated.paragraphs(number)
    words = fourth.split()
    steps = "".join(f"{step + 1}. {' '.join(words[step::4])}\n" for step in range(4))
    table = "".join(f"| {' | '.join(map(str, row(4 * number + at)[:4]))} |\n" for at in range(4))
    marked = f"**{words[0]}** and *{words[1]}* need `{words[2]}`, as [{words[3]}](https://example.com/{number}) says."
    return (
        f"## Topic {number} {words[4]}\n\n{first}\n\n{marked} {second}\n\n{steps}\n{third}\n\n"
        f"| Id | Name | Price | Day |\n|---|---|---|---|\n{table}\n"
    )


def row(number: int) -> list[Any]:
    chance = random.Random(number)
    words = chance.choice(generated.PROSE).split()
    day = f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    return [number, words[3], round(chance.uniform(1, 999), 2), day, " ".join(words[4:12])]


def html(markdown: str) -> str:
    return pyromark.html(markdown, options=pyromark.Options.ENABLE_TABLES)


def toml(table: str, settings: dict[str, Any]) -> str:
    """The file may not hold a secret, so those go in the environment."""
    lines = [f"[{table}]"]
    for name, value in settings.items():
        if is_secret := name in ("api_key", "client_secret", "token") or (name == "url" and "@" in value):
            os.environ[variable := f"SECRET_{crc32(value.encode())}"] = value
        lines.append(f'{name} = {{ env = "{variable}" }}' if is_secret else f"{name} = {json.dumps(value)}")
    return "\n".join(lines) + "\n"


def remembering(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """An imitation takes longer to make an answer than a crawl does to read it."""
    replies: dict[tuple[str, bool], Any] = {}

    async def reply(request: Any) -> Any:
        if (question := (request.raw_path, "Authorization" in request.headers)) not in replies:
            replies[question] = await made if inspect.isawaitable(made := respond(request)) else made
        return replies[question]

    return reply


class Inputs:
    """The inputs of one size, each made when it is first wanted."""

    def __init__(self, folder: Path, size: int, servers: ExitStack) -> None:
        self.folder, self.size, self.pages, self._servers = folder, size, PAGES * size, servers
        (folder / "www").mkdir(parents=True)

    @cached_property
    def origin(self) -> str:
        """Where the folder www is served."""
        return self._servers.enter_context(nginx.serve(self.folder / "www")).origin

    def publish(self, file: Path) -> str:
        shutil.copy(file, self.folder / "www")
        return f"{self.origin}/{file.name}"

    @cached_property
    def urls(self) -> list[str]:
        """The website's pages, of which the first leads to all."""
        site = generated.Site(self.pages)
        for number in range(self.pages):
            (file := self.folder / f"www{generated.path(number)}").parent.mkdir(exist_ok=True)
            file.write_text(site.page(number).replace("</main>", html(section(-1 - number)) + "</main>"))
        return [self.origin + generated.path(number) for number in range(self.pages)]

    @cached_property
    def database(self) -> Path:
        path = self.folder / "crawled.db"
        run([measure.ASYNCCRAWL, "crawl", self.urls[0], "--name", SOURCE, "--archive", "--db", path])
        return path

    @cached_property
    def documents(self) -> list[dict[str, Any]]:
        return exported(self.database)

    @cached_property
    def plain(self) -> Path:
        """The same documents as JSON in a bare table, for the floors to work on."""
        with closing(sqlite3.connect(path := self.folder / "plain.db")) as db, db:
            db.execute("CREATE TABLE documents (url TEXT UNIQUE, body TEXT)")
            db.executemany("INSERT INTO documents VALUES (?, ?)", [(e["url"], json.dumps(e)) for e in self.documents])
        return path

    def stored(self) -> list[dict[str, Any]]:
        """Read the documents from the bare table."""
        with closing(sqlite3.connect(self.plain)) as db:
            return [json.loads(body) for (body,) in db.execute("SELECT body FROM documents")]


def exported(database: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, run([measure.ASYNCCRAWL, "export", "--db", database]).splitlines()))

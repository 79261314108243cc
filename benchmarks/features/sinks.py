"""A first push to each sink. The servers are those of the tests, and Coveo is their imitation of it."""

import asyncio
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import aiohttp

from asynccrawl import Crawler, config
from benchmarks.features.inputs import Inputs, Missing, toml
from benchmarks.features.interfaces import Case, Work
from benchmarks.features.stored import text_of, write_files
from tests.sinks import servers as real
from tests.sinks.coveo import KEY, Coveo
from tests.support.sites import Reply, Site

BATCH = 200
_names = (f"bare{number}" for number in count())


def folder(inputs: Inputs, _: ExitStack) -> Iterator[Case]:
    yield _push(inputs, "writing with fsync", partial(write_files, inputs), type="folder", path="out")


def postgres(inputs: Inputs, servers: ExitStack) -> Iterator[Case]:
    def copy() -> None:
        import psycopg

        with psycopg.connect(url) as db:
            db.execute(f"CREATE TABLE {(table := next(_names))} (id text PRIMARY KEY, url text, title text, text text)")
            with db.cursor().copy(f"COPY {table} FROM STDIN") as rows:
                for row in _rows(inputs.stored()):
                    rows.write_row(list(row.values()))

    url = _started(real.Postgres, "initdb", servers).url
    copy()  # the server's first work is slower
    yield _push(inputs, "COPY", copy, type="postgres", url=url, table="NEW")


def opensearch(inputs: Inputs, servers: ExitStack) -> Iterator[Case]:
    def bulk(documents: list[dict[str, Any]]) -> str:
        return "".join(f'{{"index": {{"_id": "{row["id"]}"}}}}\n{json.dumps(row)}\n' for row in _rows(documents))

    async def floor() -> None:
        await _send(inputs, f"{url}/{next(_names)}/_bulk", bulk, BATCH // 2)  # the tests' server takes 1 MB at most

    url = _started(real.OpenSearch, "opensearch", servers).url
    with ThreadPoolExecutor() as thread:  # Java is slow until it has compiled what it runs
        thread.submit(asyncio.run, floor()).result()
    yield _push(inputs, "_bulk", floor, type="opensearch", url=url, index="NEW")


def coveo(inputs: Inputs, servers: ExitStack) -> Iterator[Case]:
    def serve() -> Site:
        return servers.enter_context(closing(Site()))

    def items(documents: list[dict[str, Any]]) -> str:
        return json.dumps([{"documentId": each["url"], "data": text_of(each)} for each in documents])

    async def parse(request: Any) -> Reply:
        return Reply(str(len(json.loads(await request.content.read()))))

    (bare := serve()).otherwise = parse
    place = {"url": Coveo(serve).api.url, "organization": "acme", "source": "docs", "api_key": KEY}
    yield _push(inputs, "posting JSON", partial(_send, inputs, bare.url, items, BATCH), type="coveo", **place)


def _push(inputs: Inputs, beside: str, floor: Work, **settings: str) -> Case:
    async def push(crawler: Crawler) -> None:
        report = await crawler.push("sink", config.load(Path("asynccrawl.toml")).sinks["sink"])
        assert report.status == "complete", report

    return Case(
        f"push to {settings['type']}",
        beside,
        floor,
        library=push,
        command=["push"],
        console=("push", {"sink": "sink"}),
        database=inputs.plain and inputs.database,
        config=toml("sinks.sink", settings),
    )


@cache
def _started(kind: type, program: str, servers: ExitStack) -> Any:
    if not (real.PREFIX / "bin" / program).exists():
        raise Missing(f"there is no {program} in {real.PREFIX}: run .ci/setup/sinks.sh")
    return servers.enter_context(kind().running())


def _rows(documents: list[dict[str, Any]]) -> Iterator[dict[str, str]]:
    for each in documents:
        for part in each["paragraphs"]:
            yield {"id": each["id"] + part["id"], "url": each["url"], "title": each["title"], "text": part["text"]}


async def _send(inputs: Inputs, url: str, encode: Any, batch: int) -> None:
    documents = inputs.stored()
    async with aiohttp.ClientSession(headers={"Content-Type": "application/json"}, raise_for_status=True) as http:
        for start in range(0, len(documents), batch):
            async with http.post(url, data=encode(documents[start : start + batch])) as response:
                await response.read()

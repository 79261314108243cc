"""The real command, and the SDK's own client."""

import asyncio
import os
import re
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

import asynccrawl
from asynccrawl import Website
from asynccrawl.mcp import pieces
from tests.support.commands import Shell
from tests.support.sites import html, hub, page, prose, redirect

LONG = "".join(f'<h2 id="s{n}">Step {n}</h2><p>{prose(n)} Mark{n}x.</p>' for n in range(120))


class Assistant:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, *, fails=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert bool(result.is_error) == fails, result
        return result.content[0].text


@pytest.fixture
def connect(tmp_path):
    @asynccontextmanager
    async def connect(*flags):
        words = ["-m", "asynccrawl", "mcp", "--db", str(tmp_path / "crawl.db"), *flags]
        async with Client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))) as client:
            yield Assistant(client)

    return connect


@pytest.fixture
async def sites(serve, tmp_path):
    public = serve({"/": page("home", "/long", "/old"), "/long": page("long", body=LONG), "/old": redirect("/long")})
    staff = serve({"/": page("salaries")})
    sources = Website(public.url, name="docs"), Website(staff.url, name="payroll", allow=["hr"], bearer="token")
    async with asynccrawl.crawl(*sources, db=tmp_path / "crawl.db", workers=1) as run:
        assert (await run.wait()).added == 3
    public.log.clear()
    staff.log.clear()
    return public, staff


async def test_by_default_it_reads_only_what_is_public(connect, sites, tmp_path):
    public, staff = sites
    async with connect() as ask:
        tools = (await ask.client.list_tools()).tools
        assert [tool.name for tool in tools] == ["search", "get_document", "list_sources", "fetch"]
        assert all(tool.description and tool.annotations.read_only_hint for tool in tools)

        link = re.search("Link: (.*)", await ask("search", query="Mark77x"))[1]
        assert link == public.url + "/long#s77"
        first = await ask("get_document", url=link)
        assert first == await ask("get_document", url=public.url + "/old")
        count = int(re.search(r"Part 1 of (\d+)", first)[1])
        parts = [await ask("get_document", url=link, part=number + 1) for number in range(count)]
        assert count > 1
        assert all(len(each) < 1.1 * pieces.PIECE for each in parts)
        assert re.findall(r"Mark(\d+)x", "".join(parts)) == list(map(str, range(120)))
        await ask("get_document", url=link, part=count + 1, fails=True)

        assert "Nothing matches" in await ask("search", query="salaries")
        assert re.fullmatch(r"- docs \(website, .*, documents: 2, refreshed .*\)", await ask("list_sources"))
        assert await ask("get_document", url=staff.url, fails=True) == await ask("get_document", url="x", fails=True)
        assert "no source named" in await ask("search", query="salaries", source="payroll", fails=True)
        assert "payroll" not in await ask("search", query="salaries", source="payrol", fails=True)

        assert "private" in await ask("fetch", url=public.url, fails=True)
        (file := tmp_path / "a.txt").write_text("private words")
        for url in (str(file), file.as_uri()):
            assert "not an http or https URL" in await ask("fetch", url=url, fails=True)
        await ask("crawl", url=public.url, fails=True)
    assert not public.log


async def test_an_identity_sees_its_documents_but_fetch_has_no_credentials(connect, sites):
    public, staff = sites
    async with connect("--as", "hr", "--allow-private") as ask:
        assert staff.url in await ask("search", query="salaries")
        assert "# salaries" in await ask("get_document", url=staff.url)
        assert "payroll" in await ask("list_sources")
        assert "# salaries" in await ask("fetch", url=staff.url)
        assert "404" in await ask("fetch", url=staff.url + "/missing", fails=True)
        await ask("fetch", url=public.url + "/long")
        assert "Part 2 of" in await ask("fetch", url=public.url + "/long", part=2)
    assert not any("Authorization" in hit.headers for hit in staff.log)
    assert public.requested().count("/long") == 1


async def test_crawling(connect, serve, tmp_path):
    site, own = serve(hub(5)), serve(hub(0))
    async with connect("--allow-crawl", "--allow-private") as ask:
        assert "no database" in await ask("search", query="p3", fails=True)
        for _ in range(2):
            source = re.search('source="(.*)"', await ask("crawl", url=site.url))[1]
            async with asyncio.timeout(60):
                while "complete;" not in (status := await ask("crawl_status", source=source)):
                    await asyncio.sleep(0.1)
            assert "documents: 6" in status
        assert site.url + "/p3" in await ask("search", query="p3")
        async with asynccrawl.crawl(Website(own.url, bearer="token"), db=tmp_path / "crawl.db") as run:
            await run.wait()
        assert "settings of its own" in await ask("crawl", url=own.url, fails=True)
    site.log.clear()
    async with connect("--allow-crawl") as ask:
        assert "private" in await ask("crawl", url=site.url + "/p1", fails=True)
    assert not site.log


def test_a_signal_ends_it_while_its_input_is_open(tmp_path):
    with Shell(tmp_path).start("mcp", stdin=subprocess.PIPE) as process:
        print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=process.stdin, flush=True)
        assert process.stdout.readline()
        process.terminate()
        assert process.wait(30) == 130


def test_a_part_that_starts_inside_a_table_has_its_header():
    rows = "".join(f"<tr><td>row{n}x</td><td>{prose(n)}</td></tr>" for n in range(100))
    document = asynccrawl.extract(
        html("t", body=f"<table><tr><th>Name</th><th>Use</th></tr>{rows}</table>"), "text/html"
    )
    count = int(re.search(r"Part 1 of (\d+)", pieces.piece(document, 1))[1])
    parts = [pieces.piece(document, number + 1) for number in range(count)]
    assert all(each.count("| Name | Use |") == 1 for each in parts)
    assert re.findall(r"row(\d+)x", "".join(parts)) == list(map(str, range(100)))


async def test_a_database_that_is_made_again_is_the_one_served(connect, sites, serve, tmp_path):
    async with connect() as ask:
        assert "Mark7x" in await ask("search", query="Mark7x")
        for name in ("crawl.db", "crawl.db-wal", "crawl.db-shm"):
            (tmp_path / name).unlink()
        assert "no database" in await ask("search", query="Mark7x", fails=True)
        async with asynccrawl.crawl(serve({"/": page("lantern")}).url, db=tmp_path / "crawl.db") as run:
            await run.wait()
        assert "Nothing matches" in await ask("search", query="Mark7x")
        assert "lantern" in await ask("search", query="lantern")

import importlib.util
import json
import subprocess
import sys
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from qdrant_client import QdrantClient

import asynccrawl
from tests.support import ROOT
from tests.support.sites import page, prose


def load(name):
    spec = importlib.util.spec_from_file_location(name, ROOT / "examples" / f"{name}.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture
def site(serve):
    long = page("long", body="".join(f"<h2>Step {number}</h2><p>{prose(number)}</p>" for number in range(3)))
    return serve({"/": page("home", "/long", "/gone"), "/long": long, "/gone": page("gone")})


def shrink(site):
    site.routes["/long"] = page("long")
    del site.routes["/gone"]


async def crawl(crawler, site):
    async with crawler.crawl(site.url) as run:
        assert (await run.wait()).status == "complete"


async def test_fastapi(site, tmp_path, monkeypatch):
    async with asynccrawl.Crawler(tmp_path / "kb.db", workers=1) as crawler:
        await crawl(crawler, site)
    monkeypatch.setenv("DB", str(tmp_path / "kb.db"))
    with TestClient(load("fastapi_app").app) as client:
        assert client.get("/search", params={"q": "gone"}).json()[0]["url"] == site.url + "/gone"
        assert "private" in client.get("/read", params={"url": site.url}).json()["detail"]


async def test_a_langchain_store_follows_the_change_log(site, tmp_path):
    def stored():
        command = [sys.executable, ROOT / "examples/langchain_store.py", "kb.db"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        rows = json.loads((tmp_path / "vectors.json").read_text()).values()
        return sorted(row["metadata"]["source"].removeprefix(site.url) for row in rows)

    async with asynccrawl.Crawler(tmp_path / "kb.db", workers=1) as crawler:
        await crawl(crawler, site)
        assert stored() == ["/", "/gone", *["/long"] * 4]
        shrink(site)
        await crawl(crawler, site)
        assert stored() == ["/", "/long"]


async def test_a_qdrant_sink_gets_vectors_and_deletions(site, tmp_path):
    async def embed(texts):
        return [[1.0, len(text), text.count("e")] for text in texts]

    async def stored():
        await crawl(crawler, site)
        await crawler.push("qdrant", sink)  # before there are vectors for what is new
        await crawler.train(asynccrawl.Embedding("lengths", function=embed))
        assert (await crawler.push("qdrant", sink)).status == "complete"
        with closing(QdrantClient(path=sink.location)) as db:
            points = db.query_points(sink.collection, [1.0, 1.0, 1.0], limit=100).points
        return sorted(point.payload["url"].removeprefix(site.url) for point in points)

    sink = load("qdrant_sink").QdrantSink(str(tmp_path / "qdrant"))
    async with asynccrawl.Crawler(tmp_path / "kb.db", workers=1) as crawler:
        assert await stored() == ["/", "/gone", *["/long"] * 4]
        shrink(site)
        assert await stored() == ["/", "/long"]

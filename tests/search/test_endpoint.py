import pytest
from aiohttp import web
from msgspec.structs import astuple

from asynccrawl import Secret
from asynccrawl.search.results import EmbeddingError
from asynccrawl.search.settings import Embedding
from tests.support.sites import Reply

KEY = "sk-not-a-real-key"


@pytest.fixture
def endpoint(serve, model):
    async def embeddings(request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            said = f"Incorrect API key: {request.headers.get('Authorization')}"
            return web.json_response({"error": {"message": said}}, status=401)
        if len(site.log) == 1:
            return Reply(status=429, headers={"Retry-After": "0"})
        body = await request.json()
        assert (request.method, body["model"]) == ("POST", "served")
        data = [{"index": at, "embedding": vector} for at, vector in enumerate(await model(body["input"]))]
        return web.json_response({"object": "list", "data": data[::-1]})

    site = serve({"/v1/embeddings": embeddings})
    return site


@pytest.fixture
async def stocked(closed_shelf):
    closed_shelf.put("garage", "a car needs fuel")
    closed_shelf.put("kitchen", "bread needs flour")
    await closed_shelf.crawl()
    return closed_shelf


async def test_an_endpoint_is_remembered_and_survived(stocked, endpoint, monkeypatch, caplog):
    monkeypatch.setenv("EMBED_KEY", KEY)
    async with stocked.open() as index:
        await index.train(Embedding("served", url=f"{endpoint.url}/v1/", key=Secret(env="EMBED_KEY")))
    async with stocked.open():
        assert await stocked.titles("automobile") == ["garage", "kitchen"]
        endpoint.routes.clear()
        assert await stocked.titles("flour") == ["kitchen"]
        assert "HTTP 404" in caplog.text


async def test_a_key_reaches_no_file_and_no_error(stocked, endpoint, tmp_path):
    async with stocked.open() as index:
        with pytest.raises(EmbeddingError, match=r"HTTP 401.*Incorrect API key") as refusal:
            await index.train(Embedding("served", url=f"{endpoint.url}/v1", key="sk-the-wrong-key"))
        assert "wrong-key" not in str(refusal.value)
        await index.train(Embedding("served", url=f"{endpoint.url}/v1/embeddings", key=KEY))
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.glob("crawl.db*") if file.is_file())


def strict(serve, model, status):
    """An endpoint that takes no text of over 300 characters, and none with a forbidden word."""

    async def embeddings(request):
        body = await request.json()
        if any(len(text) > 300 or "forbidden" in text for text in body["input"]):
            return Reply("cannot take it", status)
        vectors = [vector[: body.get("dimensions")] for vector in await model(body["input"])]
        return web.json_response({"data": [{"index": at, "embedding": each} for at, each in enumerate(vectors)]})

    return serve({"/embeddings": embeddings})


@pytest.mark.parametrize("status", [400, 413, 422])
async def test_a_text_that_is_refused_is_split_or_else_named(stocked, serve, model, status):
    stocked.put("long", "filler " * 200 + "zebra " * 50)
    stocked.put("odd", "a forbidden word", "a harmless one")
    await stocked.crawl()
    async with stocked.open() as index:
        report = await index.train(Embedding("served", url=strict(serve, model, status).url))
        assert report.embedded == 4
        ((url, path, _, reason),) = map(astuple, report.skipped)
        assert (url, path, f"HTTP {status}: cannot take it" in reason) == ("https://example.com/odd", ("odd",), True)
        assert (await stocked.titles("zebra", mode="vectors"))[0] == "long"
        assert (await stocked.titles("forbidden"))[0] == "odd"


async def test_an_endpoint_that_refuses_everything_stops_the_training(stocked, serve):
    site = serve({"/embeddings": Reply("no such model", 400)})
    async with stocked.open() as index:
        with pytest.raises(EmbeddingError, match="no such model"):
            await index.train(Embedding("served", url=site.url))
    assert len(site.log) == 3


async def test_an_endpoint_is_asked_for_shorter_vectors(stocked, serve, model):
    url = strict(serve, model, 400).url
    async with stocked.open() as index:
        for dimensions in (None, 64):
            report = await index.train(Embedding("served", url=url, dimensions=dimensions))
            assert (report.embedded, report.dimensions) == (2, dimensions or 256)
        with pytest.raises(EmbeddingError, match="gave 256 dimensions when asked for 300"):
            await index.train(Embedding("served", url=url, dimensions=300))


async def test_a_server_of_another_kind_is_named(stocked, serve):
    site = serve({"/embeddings": Reply("<h1>Welcome</h1>")})
    async with stocked.open() as index:
        with pytest.raises(EmbeddingError, match="OpenAI-compatible"):
            await index.train(Embedding("served", url=site.url))

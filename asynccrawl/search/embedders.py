"""The three ways to turn texts into vectors: a local model, an endpoint, and the user's own function."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import numpy as np

from asynccrawl.compat import batched
from asynccrawl.errors import NodeError
from asynccrawl.extras import require
from asynccrawl.model import digest
from asynccrawl.net.client import Client
from asynccrawl.net.secrets import redact
from asynccrawl.net.settings import HttpSettings
from asynccrawl.search.arrays import Floats, blend
from asynccrawl.search.results import EmbeddingError
from asynccrawl.search.settings import Embedding
from asynccrawl.sources.visitor import Runner

Ask = Callable[[list[str]], Awaitable[Any]]

_QUERY_SECONDS = 15.0
_MAYBE_ABOUT_A_TEXT = (400, 413, 422, 500)  # each is what some server answers to a text that is too long
_SHORTEST_PART = 50


class Refusal(EmbeddingError):
    """A failure that may be one text's fault."""


@dataclass(frozen=True)
class Embedder:
    settings: Embedding
    fingerprint: str
    """Equal for two embedders only if their vectors can be compared."""
    passages: Callable[[list[str]], Awaitable[Sequence[Floats | Refusal]]]
    query: Callable[[str], Awaitable[Floats]]


@asynccontextmanager
async def connect(settings: Embedding, runner: Runner) -> AsyncIterator[Embedder]:
    if settings.url:
        http = HttpSettings(
            bearer=settings.key, timeout=settings.timeout, concurrency=settings.concurrency, max_bytes=500_000_000
        )
        url = settings.url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        async with Client(http, home=url) as client:
            yield _remote(settings, url, partial(_request, client, url, settings))
    elif settings.function:
        yield _remote(settings, "function", partial(_call, settings))
    else:
        yield await _local(settings, runner)


async def _local(settings: Embedding, runner: Runner) -> Embedder:
    require("embed", "A local model")
    from asynccrawl.search import local

    model = await asyncio.to_thread(local.load, settings)

    async def passages(texts: list[str]) -> list[Floats]:
        job = local.embed, settings, model.fingerprint, settings.passage_prefix, texts
        try:
            return list(await runner.run(*job, deadline=settings.timeout))
        except NodeError as error:
            raise EmbeddingError(f"{settings.model} failed: {error}") from None

    async def query(text: str) -> Floats:
        # Not in a worker, where it would queue behind a crawl or a training.
        return await asyncio.to_thread(model.embed, settings.query_prefix, text)

    return Embedder(settings, digest(model.fingerprint, settings.passage_prefix), passages, query)


def _remote(settings: Embedding, place: str, ask: Ask) -> Embedder:
    async def embed(prefix: str, texts: list[str]) -> list[Floats | Refusal]:
        split = [_parts(text, settings.max_chars) for text in texts]
        inputs = list(dict.fromkeys(part for parts in split for part in parts))
        found: dict[str, Floats | Refusal] = {}
        for some in batched(inputs, settings.batch):
            found.update(zip(some, await bisect(prefix, some), strict=True))
        return [_blended(parts, [found[each] for each in parts], settings) for parts in split]

    async def bisect(prefix: str, texts: list[str]) -> list[Floats | Refusal]:
        """Halve a batch that is refused, and then the text at fault, in case it is only too long."""
        try:
            return list(_checked(await ask([prefix + text for text in texts]), len(texts), settings))
        except Refusal as refusal:
            if half := len(texts) // 2:
                return await bisect(prefix, texts[:half]) + await bisect(prefix, texts[half:])
            await ask([f"{prefix}test"])  # if this fails too, the text is not at fault
            if len(texts[0]) < 2 * _SHORTEST_PART:
                return [refusal]
        parts = _parts(texts[0], len(texts[0]) * 2 // 3)
        return [_blended(parts, await bisect(prefix, parts), settings)]

    async def query(text: str) -> Floats:
        try:
            async with asyncio.timeout(_QUERY_SECONDS):
                (vector,) = await embed(settings.query_prefix, [text])
        except TimeoutError:
            raise EmbeddingError(f"{settings.model} did not answer in {_QUERY_SECONDS:g} s") from None
        if isinstance(vector, Refusal):
            raise vector
        return vector

    shortened = [str(settings.dimensions)] if settings.dimensions else []
    fingerprint = digest(place, settings.model, settings.passage_prefix, str(settings.max_chars), *shortened)
    return Embedder(settings, fingerprint, partial(embed, settings.passage_prefix), query)


def _blended(parts: list[str], found: list[Floats | Refusal], settings: Embedding) -> Floats | Refusal:
    vectors = []
    for each in found:
        if isinstance(each, Refusal):
            return each
        vectors.append(each)
    if len(set(map(len, vectors))) > 1:
        raise EmbeddingError(f"{settings.model} gave vectors of different lengths")
    return blend(np.stack(vectors), list(map(len, parts)))


def _parts(text: str, size: int) -> list[str]:
    """Cut a text into parts of at most `size` characters, after a space where there is one near."""
    parts, start = [], 0
    while len(text) - start > size:
        end = text.rfind(" ", start + size // 2, start + size) + 1 or start + size
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


def _checked(answer: Any, count: int, settings: Embedding) -> Floats:
    try:
        vectors = np.asarray(answer, np.float32)
    except (TypeError, ValueError):
        vectors = np.empty(0, np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise EmbeddingError(f"{settings.model} did not give one vector of finite numbers a text, all of one length")
    if settings.dimensions not in (None, size := vectors.shape[1]):
        raise EmbeddingError(f"{settings.model} gave {size} dimensions when asked for {settings.dimensions}")
    return vectors


async def _call(settings: Embedding, texts: list[str]) -> Any:
    assert settings.function
    try:
        async with asyncio.timeout(settings.timeout):
            if not inspect.isawaitable(answer := settings.function(texts)):
                raise TypeError("it must be an async function")
            return await answer
    except Exception as error:
        kind = EmbeddingError if isinstance(error, OSError) else Refusal  # which covers timeouts and lost connections
        raise kind(redact(f"the function for {settings.model} failed: {error!r}")) from error


class _Entry(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    data: list[_Entry]


async def _request(client: Client, url: str, settings: Embedding, texts: list[str]) -> list[list[float]]:
    shortened = {"dimensions": settings.dimensions} if settings.dimensions else {}
    try:
        response = await client.request("POST", url, json={"model": settings.model, "input": texts, **shortened})
    except NodeError as error:
        raise EmbeddingError(redact(f"no answer from {url}: {error}")) from None
    if not response.ok:
        said = " ".join(redact(response.body.decode(errors="replace")).split())[:300]
        kind = Refusal if response.status in _MAYBE_ABOUT_A_TEXT else EmbeddingError
        raise kind(f"{url} answered HTTP {response.status}: {said}")
    try:
        entries = msgspec.json.decode(response.body, type=_Answer).data
    except (msgspec.DecodeError, UnicodeError) as error:
        raise EmbeddingError(f"{url} did not answer as an OpenAI-compatible endpoint does: {error}") from None
    return [entry.embedding for entry in sorted(entries, key=lambda entry: entry.index)]

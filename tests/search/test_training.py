import asyncio
import math
import struct
import time

import pytest

from asynccrawl import Paragraph, StoreError, UsageError
from asynccrawl.search import keywords
from asynccrawl.search.results import EmbeddingError
from asynccrawl.search.settings import Embedding
from tests.support.sites import page, prose


async def test_training_adds_meaning_to_keywords(shelf, model):
    shelf.put("garage", "a car needs fuel")
    shelf.put("kitchen", "bread needs flour")
    shelf.put("museum", "one automobile")
    await shelf.crawl()
    assert await shelf.titles("automobile") == ["museum"]
    seen = []
    report = await shelf.index.train(model.embedding(batch=2), progress=seen.append)
    assert (report.model, report.paragraphs, report.embedded, report.dimensions) == ("bag", 3, 3, 256)
    assert (seen[0].embedded, seen[-1].embedded, seen[-1].total) == (0, 3, 3)
    assert (await shelf.titles("automobile"))[:2] == ["museum", "garage"]
    assert await shelf.titles("automobile", mode="keywords") == ["museum"]


async def test_a_paragraph_is_embedded_with_its_headings_and_the_prefixes(shelf, model):
    shelf.put("Guide", Paragraph("1", "Run it.", ("Setup", "Linux")))
    shelf.put("Usage | Site", Paragraph("1", "Stop it.", ("Usage",)))
    await shelf.crawl()
    await shelf.index.train(model.embedding(passage_prefix="p: ", query_prefix="q: "))
    await shelf.titles("how")
    assert sorted(model.texts) == ["p: Guide > Setup > Linux\nRun it.", "p: Usage\nStop it.", "q: how"]


async def test_editing_one_paragraph_of_a_page_embeds_one(closed_shelf, trial, serve, model):
    def home(second):
        return page("home", "/other", body=f"<h2>A</h2><p>{second}</p><h2>B</h2><p>{prose('b')}</p>")

    site = serve({"/": home(prose("a")), "/other": page("other")})
    async with closed_shelf.open() as index:
        for text, expected in [(prose("a"), 4), (prose("a"), 0), (prose("edited"), 1), (prose("a"), 0)]:
            site.routes["/"] = home(text)
            await trial.crawl(site)
            assert (await index.train(model.embedding())).embedded == expected
    assert len(model.texts) == 5


async def test_a_failed_training_resumes_and_no_text_is_embedded_twice(shelf, model):
    for number in range(20):
        shelf.put(f"d{number}", f"text {number}", "the same notice", title="")
    await shelf.crawl()
    model.fails_after = 8
    with pytest.raises(EmbeddingError, match="the model is away"):
        await shelf.index.train(model.embedding(batch=2, concurrency=3))
    model.fails_after = None
    assert (await shelf.index.trained()).total == 13
    assert (await shelf.index.train()).embedded == 13
    assert len(model.texts) == len(set(model.texts)) == 21


async def test_two_trainings_never_run_at_once_and_a_cancelled_one_lets_go(closed_shelf, model):
    closed_shelf.put("page", "lantern")
    await closed_shelf.crawl()
    started = asyncio.Event()

    async def stuck(texts):
        started.set()
        await asyncio.Event().wait()

    async with closed_shelf.open() as one, closed_shelf.open() as other:
        training = asyncio.create_task(one.train(Embedding("stuck", function=stuck)))
        await started.wait()
        with pytest.raises(StoreError, match="another run is training"):
            await other.train(model.embedding())
        assert len(await one.search("lantern")) == 1
        training.cancel()
        await asyncio.wait([training])
        assert (await other.train(model.embedding())).embedded == 1


async def test_models_never_mix(shelf, model):
    async def contrary(texts):
        return [[1.0, 0.0] if "flour" in text or text == "car" else [0.0, 1.0] for text in texts]

    shelf.put("garage", "car fuel")
    shelf.put("kitchen", "bread flour")
    await shelf.crawl()
    await shelf.index.train(model.embedding())
    assert (await shelf.index.train(Embedding("contrary", function=contrary))).embedded == 2
    assert await shelf.titles("car", mode="vectors") == ["kitchen", "garage"]
    assert await shelf.titles("car", mode="vectors", embedding=model.embedding()) == ["garage", "kitchen"]
    for untrained in (model.embedding("third"), model.embedding(passage_prefix="p: ")):
        with pytest.raises(UsageError, match="no vectors from"):
            await shelf.titles("car", mode="hybrid", embedding=untrained)

    report = await shelf.index.train(model.embedding(), prune=True)
    assert (report.embedded, report.pruned) == (0, 2)
    assert await shelf.titles("car", mode="vectors") == ["garage", "kitchen"]

    model.dimensions = 8
    shelf.put("new", "more")
    await shelf.crawl()
    for attempt in (shelf.index.train(), shelf.titles("car", mode="vectors")):
        with pytest.raises(EmbeddingError, match="8 dimensions, not 256"):
            await attempt


async def test_a_long_paragraph_is_embedded_whole(shelf, model):
    text = " ".join(f"w{number}" for number in range(300)) + "長" * 250
    shelf.put("long", text, title="")
    await shelf.crawl()
    await shelf.index.train(model.embedding(max_chars=100, batch=4))
    assert max(map(len, model.texts)) <= 100
    assert "".join(model.texts).startswith(text[:-150])
    assert text.endswith(model.texts[-1])


async def test_what_came_after_training_is_still_found_first(shelf, model):
    for number in range(5):
        shelf.put(f"d{number}", f"the old text {number}")
    await shelf.crawl()
    await shelf.index.train(model.embedding())
    await shelf.titles("the zebra")
    shelf.put("new", "the zebra")
    del shelf.documents["d0"]
    await shelf.crawl()
    titles = await shelf.titles("the zebra")
    assert titles[0] == "new"
    assert "d0" not in titles


async def test_an_index_that_was_emptied_finds_nothing(shelf, model):
    shelf.put("page", "lantern")
    await shelf.crawl()
    await shelf.index.train(model.embedding())
    shelf.documents.clear()
    await shelf.crawl()
    assert await shelf.titles("lantern", mode="hybrid") == []


async def test_among_common_words_a_rare_one_still_brings_its_paragraph(shelf, monkeypatch):
    async def blind(texts):
        return [[1.0, float("zebra" in text and "grazes" in text)] for text in texts]

    monkeypatch.setattr(keywords, "_SMALL", 0)
    shelf.put("many", *(f"the field {'grass' * (number % 10 == 0)} {number}" for number in range(1000)))
    shelf.put("rare", "the zebra grazes")
    await shelf.crawl()
    await shelf.index.train(Embedding("blind", function=blind, batch=500))
    assert "rare" in await shelf.titles("the zebra grass", limit=3)
    assert len(await shelf.titles("the")) == 10


async def test_without_its_model_search_says_so_and_uses_keywords(closed_shelf, model, caplog):
    closed_shelf.put("garage", "car")
    await closed_shelf.crawl()
    async with closed_shelf.open() as index:
        await index.train(model.embedding())
    async with closed_shelf.open() as index:
        hits = await index.search("car")
        assert ([hit.title for hit in hits], hits.mode) == (["garage"], "keywords")
        assert "give it again" in hits.fallback
        assert "keywords only" in caplog.text
        with pytest.raises(UsageError, match="give it again"):
            await index.search("car", mode="hybrid")
        hits = await index.search("automobile", embedding=model.embedding())
        assert ([hit.title for hit in hits], hits.mode, hits.fallback) == (["garage"], "hybrid", None)


async def test_the_last_training_is_remembered(closed_shelf, model):
    closed_shelf.put("page", "one", "two")
    await closed_shelf.crawl()
    async with closed_shelf.open() as index:
        report = await index.train(model.embedding())
    closed_shelf.put("new", "three")
    await closed_shelf.crawl()
    async with closed_shelf.open() as index:
        assert await index.trained() == report.replace(paragraphs=3, total=1)
        assert (report.embedded, report.finished) == (2, pytest.approx(time.time(), abs=60))


@pytest.mark.parametrize("mode", ["keywords", "vectors", "hybrid"])
async def test_a_paragraph_that_many_documents_repeat_is_shown_once_and_crowds_nothing_out(shelf, model, mode):
    for number in range(450):
        shelf.put(f"d{number}", "refund refund", f"item item item item {number}", title="")
    shelf.put("terms", "refund refund refund today", title="")
    await shelf.crawl()
    await shelf.index.train(model.embedding(batch=500))
    texts = [hit.text for hit in await shelf.index.search("refund", limit=2, mode=mode)]
    assert texts == ["refund refund", "refund refund refund today"]


async def test_sinks_get_a_vector_for_each_trained_paragraph(shelf, model):
    shelf.put("page", "car car", title="")
    await shelf.crawl()
    assert await shelf.index.vectors([shelf.documents["page"]]) is None
    await shelf.index.train(model.embedding())
    shelf.put("page", "new", "car car", title="")
    name, dimensions, vectors = await shelf.index.vectors([shelf.documents["page"]])
    assert (name[:4], dimensions, vectors) == ("bag@", 256, [[None, struct.pack("<256f", *model.vector("car"))]])


@pytest.mark.parametrize("answer", [None, [], [[]], [[1.0], [2.0]], [[math.nan]], [["a"]], [1.0]])
async def test_unusable_vectors_are_refused(shelf, answer):
    async def broken(texts):
        return answer

    shelf.put("page", "text")
    await shelf.crawl()
    with pytest.raises(EmbeddingError, match="did not give one vector"):
        await shelf.index.train(Embedding("broken", function=broken))
    assert await shelf.index.trained() is None


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "https://example.com/v1"}, "name the model"),
        ({"model": "m", "url": "example.com"}, "http://"),
        ({"model": "m", "url": "https://me:pw@example.com"}, "no password"),
        ({"key": "k"}, "url too"),
        ({"model": "m", "function": print, "max_tokens": 99}, "local models"),
        ({"batch": 0}, "batch"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(UsageError, match=cause):
        Embedding(**settings)

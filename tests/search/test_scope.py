import random

import pytest

from asynccrawl import PUBLIC, RESTRICTED, Permissions, PermissionSet
from asynccrawl.search import indexing

MODES = ["keywords", "vectors", "hybrid"]


@pytest.mark.parametrize("mode", MODES)
async def test_restricted_documents_need_an_identity_and_a_denial_wins(shelf, model, mode):
    shelf.put("public", "plans 1")
    shelf.put("staff", "plans 2", permissions=Permissions.only(["staff"], deny=["eve"]))
    shelf.put("both", "plans 3", permissions=Permissions.only(["ann"]).within(Permissions.only(["staff"])))
    shelf.put("not-eve", "plans 4", permissions=Permissions(True, (PermissionSet(deny=("eve",)),)))
    shelf.put("unknown", "plans 5", permissions=RESTRICTED)
    shelf.put("letter", "plans 6", permissions=Permissions.only(["s"]))
    await shelf.crawl()
    await shelf.index.train(model.embedding())

    async def seen(**reader):
        return set(await shelf.titles("plans", mode=mode, **reader))

    assert await seen(everything=True) == set(shelf.documents)
    assert await seen() == await seen(identities=["ann"]) == {"public", "not-eve"}
    assert await seen(identities="staff") == {"public", "not-eve", "staff"}
    assert await seen(identities=["ann", "staff"]) == {"public", "not-eve", "staff", "both"}
    assert await seen(identities=["eve", "staff"]) == {"public"}


async def test_a_reader_finds_exactly_what_the_permissions_admit(shelf, model):
    rng, people = random.Random(3), ["a", "b", "c", "d"]

    def some():
        return tuple(rng.sample(people, rng.randint(0, 3)))

    for number in range(40):
        sets = tuple(PermissionSet(some(), some()[:1]) for _ in range(rng.randint(0, 2)))
        shelf.put(f"d{number}", f"plans {number}", permissions=Permissions(rng.random() < 0.3, sets))
    await shelf.crawl()
    await shelf.index.train(model.embedding())
    for _ in range(20):
        reader = some()
        admitted = {name for name, document in shelf.documents.items() if document.permissions.admits(reader)}
        assert set(await shelf.titles("plans", identities=reader, limit=99, mode=rng.choice(MODES))) == admitted


@pytest.mark.parametrize("mode", MODES)
async def test_hidden_matches_do_not_use_up_the_results(shelf, model, mode):
    shelf.put("secret", *(f"merger plans {number}" for number in range(900)), permissions=RESTRICTED)
    shelf.put("public", "among many other things there were some plans")
    await shelf.crawl()
    await shelf.index.train(model.embedding(batch=500))
    assert await shelf.titles("merger plans", mode=mode) == ["public"]


@pytest.mark.parametrize("permissions", [RESTRICTED, None], ids=["restricted", "deleted"])
async def test_what_changes_during_a_search_is_not_shown(shelf, model, permissions, monkeypatch):
    shelf.put("kept", "plans kept", permissions=PUBLIC)
    shelf.put("taken", "plans taken")
    await shelf.crawl()
    assert len(await shelf.titles("plans")) == 2
    if permissions:
        shelf.put("taken", "plans taken", permissions=permissions)
    else:
        del shelf.documents["taken"]
    await shelf.crawl()

    async def always_too_early(*_):
        pass

    monkeypatch.setattr(indexing, "catch_up", always_too_early)
    assert await shelf.titles("plans") == ["kept"]


@pytest.mark.parametrize("mode", MODES)
async def test_filters(shelf, model, mode):
    shelf.put("other", "plans 0", language="eno")
    await shelf.crawl("wiki")
    shelf.documents.clear()
    shelf.put("uk", "plans 1", language="en-GB", mime_type="text/html", metadata={"tags": ["A", "b"], "year": 2024})
    shelf.put("fr", "plans 2", language="fr", mime_type="application/pdf", metadata={"by": {"team": "x"}, "ok": True})
    shelf.put("talk", "plans 3", mime_type="audio/mpeg", metadata={"tags": "ab", "year": 2025})
    await shelf.crawl()
    await shelf.index.train(model.embedding())
    for filters, expected in [
        ({"source": "wiki"}, {"other"}),
        ({"source": ["wiki", "shelf"], "language": ["fr", "eno"]}, {"other", "fr"}),
        ({"language": "EN"}, {"uk"}),
        ({"language": "en_gb"}, {"uk"}),
        ({"language": "en-US"}, set()),
        ({"type": "PDF"}, {"fr"}),
        ({"type": ["text/html", "audio"]}, {"uk", "talk"}),
        ({"metadata": {"tags": "a"}}, {"uk"}),
        ({"metadata": {"year": ["2024", 2025]}}, {"uk", "talk"}),
        ({"metadata": {"year": 2025, "tags": "b"}}, set()),
        ({"metadata": {"by.team": "x", "ok": "true"}}, {"fr"}),
        ({"metadata": {"year": []}}, set()),
        ({"metadata": {"' OR 1 --": "%"}}, set()),
    ]:
        assert set(await shelf.titles("plans", mode=mode, **filters)) == expected, filters

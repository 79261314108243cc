"""A node that several parents list."""

import asyncio
import os
import random

import pytest

from asynccrawl import CustomSource, Listing, Node, Permissions
from tests.support.crawls import Trial
from tests.support.hierarchies import stored

only = Permissions.only
PEOPLE = ["ann", "bob", "cy"]


class Graph:
    """Folders a and b both list the folder `shared`, which holds `inner`, and the file `file`."""

    def __init__(self):
        self.children = {"": ["a", "b"], "a": ["file", "shared"], "b": ["file", "shared"], "shared": ["inner"]}
        self.permissions = {"a": only(["ann", "bob"]), "b": only(["bob", "cy"])}
        self.slow, self.broken, self.changed, self.extracted = set(), set(), [], []

    def source(self, **settings):
        return CustomSource("graph", discover=self.discover, extract=self.extract, retries=0, **settings)

    def node(self, id, parent=None):
        kind, metadata = ("folder", {"in": id}) if id in self.children else ("file", {})
        return Node(id, kind, id, version="1", metadata=metadata, permissions=self.permissions.get(id), parent=parent)

    async def discover(self, parent, cursor):
        await asyncio.sleep(0.3 * (parent.id in self.slow))  # longer than a commit waits
        if parent.id in self.broken:
            raise RuntimeError("down")
        return Listing([self.node(id) for id in self.children[parent.id]])

    async def extract(self, node):
        self.extracted.append(node.id)
        return f"The text of {node.id}."

    async def changes(self, checkpoint, cursor):
        return Listing([self.node(*each) for each in self.changed])


async def readers(trial):
    documents = await stored(trial)
    return {id: {each for each in PEOPLE if documents[id].permissions.admits([each])} for id in documents}


async def unchanged(document):
    return document


@pytest.mark.parametrize("transforms", [[], [unchanged]])
async def test_it_gets_the_sets_of_all_whichever_answers_first(tmp_path, transforms):
    graph, results = Graph(), []
    source = graph.source(transforms=transforms)
    for order in ("ab", "ba"):
        trial = Trial(tmp_path / f"{order}.db")
        graph.slow = {order[0]}
        await trial.crawl(source)
        assert await readers(trial) == {"file": {"bob"}, "inner": {"bob"}}
        log = await trial.changes()
        graph.slow = {order[1]}
        assert (await trial.crawl(source)).unchanged == 2
        assert await trial.changes() == log
        results.append(await stored(trial))
    assert results[0] == results[1]
    assert transforms or len(graph.extracted) == 4


async def test_it_keeps_the_sets_of_a_parent_that_cannot_be_listed(trial):
    graph = Graph()
    await trial.crawl(graph.source())
    log = await trial.changes()
    for graph.broken in ({"a"}, {"b"}):
        assert (await trial.crawl(graph.source())).failed == 1
        assert await trial.changes() == log


@pytest.mark.parametrize(("left", "now"), [("a", {"bob", "cy"}), ("b", {"ann", "bob"})])
@pytest.mark.parametrize("how", ["emptied", "deleted", "excluded"])
async def test_it_loses_the_sets_of_a_parent_that_it_leaves(trial, how, left, now):
    graph = Graph()
    await trial.crawl(graph.source())
    if how == "emptied":
        graph.children[left] = []
    elif how == "deleted":
        graph.children[""].remove(left)
    assert (await trial.crawl(graph.source(exclude=[left] if how == "excluded" else []))).updated == 2
    assert await readers(trial) == {"file": now, "inner": now}


async def test_a_change_that_names_one_parent_does_not_take_it_from_the_other(trial):
    graph = Graph()
    source = graph.source(changes=graph.changes)
    await trial.crawl(source)
    for parent, own, expected in (("a", only(["ann"]), set()), ("b", None, {"bob"})):
        graph.permissions["file"], graph.changed = own, [("file", parent)]
        await trial.crawl(source)
        assert (await readers(trial))["file"] == expected


async def test_a_run_that_stops_early_applies_the_restrictions_that_it_saw(trial):
    graph = Graph()
    graph.children["shared"] = [f"inner{n}" for n in range(20)]
    await trial.crawl(graph.source())
    graph.permissions["b"] = only(["cy"])
    assert (await trial.crawl(graph.source(), max_pages=1)).status == "incomplete"
    assert not any((await readers(trial)).values())
    graph.permissions["b"] = only(["ann"])
    for _ in ("resumed", "listed again"):
        assert (await trial.crawl(graph.source())).deleted == 0
    assert all(each == {"ann"} for each in (await readers(trial)).values())


@pytest.mark.parametrize("seed", range(int(os.environ.get("ASYNCCRAWL_SEEDS", 4))))
async def test_a_reader_needs_every_route_in_any_graph(tmp_path, seed):
    rng, graph, trial = random.Random(seed), Graph(), Trial(tmp_path / "refreshed.db")
    source = graph.source(transforms=[unchanged] * (seed % 2), concurrency=rng.choice([1, 8]))
    for round in range(4):
        order = ["", *rng.sample("abcde", 5), *"vwxyz"]  # a folder may come to lie beneath its former child
        graph.children = {id: rng.sample(order[n + 1 :], rng.randint(2, 4)) for n, id in enumerate(order[:6])}
        graph.permissions = {id: only(rng.sample(PEOPLE, 2)) for id in rng.sample(order[1:], 3)}
        expected = {"": set(PEOPLE)}
        for parent in order[:6]:
            for id in graph.children[parent] if parent in expected else ():
                own = graph.permissions[id].sets[0].allow if id in graph.permissions else PEOPLE
                expected[id] = expected.get(id, set(own)) & expected[parent]
        graph.broken = set(rng.sample("abcde", 2))
        await trial.crawl(source, allow_mass_delete=True)
        graph.broken = set()
        await trial.crawl(source, allow_mass_delete=True)
        assert await readers(trial) == {id: each for id, each in expected.items() if id in set("vwxyz")}
        await (fresh := Trial(tmp_path / f"fresh{round}.db")).crawl(source)
        assert [each.replace(depth=0) for _, each in sorted((await stored(trial)).items())] == [
            each.replace(depth=0) for _, each in sorted((await stored(fresh)).items())
        ]

import random

import pytest

from asynccrawl import CustomSource, Listing, Node, UsageError
from asynccrawl.inspection.tree import level
from asynccrawl.sources.patterns import Patterns
from asynccrawl.sources.website.site import Site
from tests.support.sites import Reply, page


def entries(ask, branch="", source="kb", **filters):
    """A whole level, read in small pages."""
    found, after = [], None
    while True:
        some = ask(level, source, branch, after=after, limit=2, **filters)
        found += some.entries
        if (after := some.next) is None:
            return found


@pytest.mark.parametrize("seed", range(5))
async def test_each_url_appears_once_and_each_glob_covers_its_branch(trial, serve, ask, seed):
    rng = random.Random(seed)
    parts, endings = ["a", "a-b", "a.c", "a0", "ab", "%C3%A9", ""], ["", "/", "?x=1", "?x=/2", "/?y"]
    paths = {"/" + "/".join(rng.choices(parts, k=rng.randint(1, 3))) + rng.choice(endings) for _ in range(60)}
    site = serve()
    site.routes["/"] = page("home", serve().url + "/elsewhere", *(site.url + path for path in paths))
    await trial.crawl(site, name="kb", depth=0)
    located = dict(Site(site.url).locate(site.url + path) for path in paths | {"/"})

    def keys_under(branch):
        keys = []
        for entry in entries(ask, branch):
            inside = ([entry.node.key] if entry.node else []) + (keys_under(entry.branch) if entry.branch else [])
            assert entry.count == len(inside)
            if entry.branch:
                glob = Patterns([entry.pattern], Site(site.url))
                assert {key for key, url in located.items() if glob.match(key, url)} == set(inside)
            keys += inside
        return keys

    assert sorted(keys_under("")) == sorted(located)


@pytest.mark.parametrize("many", [0, 1000], ids=["marked", "direct"])
async def test_filters(trial, serve, ask, monkeypatch, many):
    monkeypatch.setattr("asynccrawl.store.levels._MANY", many)
    routes = {"/a/1": page("same"), "/a/22": page("same"), "/b/Caf%C3%A9": page("cafe"), "/b/2": page("two")}
    site = serve(routes | {"/": page("home", *routes, "/b/gone")})
    await trial.crawl(site, name="kb")
    site.routes["/b/2"] = Reply(status=403)
    await trial.crawl(site, name="kb")

    def shown(**filters):
        return {each.name: each.count for each in entries(ask, **filters)}

    assert shown() == {"/": 1, "/a/": 2, "/b/": 3}
    assert shown(outcome="crawled") == {"/": 1, "/a/1": 1, "/b/Café": 1}
    assert shown(outcome="duplicate") == shown(outcome="skipped") == {"/a/22": 1}
    assert shown(outcome="failed") == {"/b/": 2}
    assert shown(outcome="stale") == shown(outcome="http_error", text="2") == {"/b/2": 1}
    assert shown(text="café") == shown(text="CAF") == {"/b/Café": 1}
    assert shown(text="_") == {}
    with pytest.raises(UsageError):
        shown(outcome="1 OR 1")


async def test_a_custom_source_goes_by_parent(trial, ask):
    children = {
        "": [Node("f", "folder", "Guides"), Node("1", name="Setup notes"), Node("2")],
        "f": [Node("g", "folder"), Node("3", name="Intro")],
        "g": [Node("4", name="Setup")],
    }

    async def discover(parent, cursor):
        return Listing(children[parent.id])

    async def extract(node):
        return f"The text of {node.id}."

    await trial.crawl(CustomSource("kb", discover=discover, extract=extract))
    top = [(each.name, each.branch, each.count) for each in entries(ask)]
    assert top == [("Guides", "f", 2), ("Setup notes", None, 0), ("2", None, 0)]
    assert [each.pattern for each in entries(ask, "f")] == ["g", "3"]
    assert [each.pattern for each in entries(ask, text="setup")] == ["1", "4"]
    assert [each.pattern for each in entries(ask, "f", text="setup")] == ["4"]
    with pytest.raises(UsageError):
        entries(ask, "absent")

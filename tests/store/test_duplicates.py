from unittest.mock import Mock

import pytest

from asynccrawl.store import documents
from tests.support.sites import Reply, page, prose


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


@pytest.mark.parametrize("slow", ["/a", "/longer"])
@pytest.mark.parametrize(("head", "keeper"), [("", "/a"), (canonical("/longer"), "/longer")])
async def test_the_keeper_does_not_depend_on_timing(serve, trial, slow, head, keeper):
    site = serve({path: page("same", head=head, delay=0.4 * (path == slow)) for path in ("/a", "/longer")})
    site.routes["/"] = page("home", "/a", "/longer")
    report = await trial.crawl(site)
    assert await trial.paths(site) == {"/", keeper}
    assert (report.added, report.deleted, report.skipped) == (2, 0, 1)


async def test_the_present_keeper_stays_and_a_copy_takes_over_when_it_goes(serve, trial):
    site = serve({"/": page("home", "/longer"), "/longer": page("same"), "/only": page("only")})
    await trial.crawl(site)
    site.routes |= {"/": page("home", "/a", "/longer"), "/a": page("same", "/only", etag=True)}
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/longer", "/only"}
    assert trial.reason("/a") == "duplicate"
    del site.routes["/longer"]
    report = await trial.crawl(site)
    assert (report.added, report.deleted) == (1, 1)
    assert await trial.paths(site) == {"/", "/a", "/only"}


async def test_a_canonical_counts_only_for_much_the_same_text(serve, trial):
    long = "".join(f"<p>{prose(str(n))}</p>" for n in range(6))
    site = serve(
        {
            "/": page("home", "/p", "/print", "/other", "/dangling"),
            "/p": page("p", body=long, head=canonical("/p")),
            "/print": page("p", body=long + "<p>Printed today.</p>", head=canonical("/p")),
            "/other": page("other", head=canonical("/")),
            "/dangling": page("dangling", head=canonical("/missing")),
        }
    )
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/p", "/other", "/dangling"}


@pytest.mark.parametrize("edited", ["/p", "/print"])
async def test_a_page_is_compared_with_its_canonical_again_only_when_either_changes(serve, trial, monkeypatch, edited):
    def version(path, first):
        body = "".join(f"<p>{prose(n)}</p>" for n in range(first, first + 6)) + f"<p>This is {path}.</p>"
        return page("p", body=body, head=canonical("/p"))

    compared = Mock(wraps=documents.much_the_same)
    monkeypatch.setattr(documents, "much_the_same", compared)
    site = serve({"/": page("home", "/p", "/print")} | {path: version(path, 0) for path in ("/p", "/print")})
    for _ in range(2):
        await trial.crawl(site)
    assert (await trial.paths(site), compared.call_count) == ({"/", "/p"}, 1)
    site.routes[edited] = version(edited, 6)
    await trial.crawl(site)
    assert (await trial.paths(site), compared.call_count) == ({"/", "/p", "/print"}, 2)


async def test_canonicals_that_point_at_each_other_leave_one(serve, trial):
    site = serve({"/": page("home", "/a", "/b")})
    site.routes["/a"] = page("same", body="<p>One.</p>", head=canonical("/b"))
    site.routes["/b"] = page("same", body="<p>Two.</p>", head=canonical("/a"))
    for _ in range(2):
        report = await trial.crawl(site)
        assert await trial.paths(site) == {"/", "/a"}
    assert (report.added, report.deleted) == (0, 0)


async def test_pages_without_text_do_not_merge(serve, trial):
    site = serve({"/": page("home", "/a", "/b"), "/a": Reply("<img src=a.png>"), "/b": Reply("<img src=b.png>")})
    assert (await trial.crawl(site)).added == 3


async def test_other_titles_are_other_documents_unless_a_canonical_says_so(serve, trial):
    text = f"<main><p>{prose('oak')}</p></main>"
    site = serve({"/": page("home", "/red", "/blue", "/print")})
    site.routes |= {f"/{name}": Reply(f"<title>{name}</title>{text}") for name in ("red", "blue")}
    site.routes["/print"] = Reply(f"<title>Print</title><link rel=canonical href=/red>{text}")
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/red", "/blue"}


@pytest.mark.parametrize("how", ["command", "setting", "before"])
async def test_excluding_a_page_excludes_its_copies(serve, trial, how):
    copies = ["/guide/", "/guide/index.html", *["/manual/guide"] * (how != "before")]
    site = serve({"/": page("home", *copies)} | dict.fromkeys(copies, page("guide")))
    if how != "before":
        await trial.crawl(site, name="site")
    async with trial.crawler() as crawler:
        if how == "command":
            await crawler.exclude("site", ["/guide/"])
        await trial.crawl(site, name="site", exclude=["/guide/"] * (how != "command"))
        assert await trial.paths(site) == {"/"}
        await crawler.exclude("site", ["/guide/"], undo=True)
    await trial.crawl(site, name="site")
    assert await trial.paths(site) == {"/", "/guide/"}


async def test_a_page_is_published_without_a_query_that_changes_nothing(serve, trial):
    routes = {"/": page("home", "/topic?post=9", "/forum"), "/forum": page("forum", "/topic")}
    site = serve(routes | dict.fromkeys(("/topic", "/topic?post=9"), page("topic")))
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/forum", "/topic"}


async def test_of_one_page_in_several_versions_the_latest_is_published(serve, trial):
    paths = ["/1.0/a", "/v1.9/a", "/v1.10/a"]
    site = serve({"/": page("home", *paths)} | dict.fromkeys(paths, page("same")))
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/v1.10/a"}

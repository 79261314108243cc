"""Text that a site or its user has withdrawn does not come back by another way."""

import pytest

from tests.support.sites import Reply, hub, page, prose, sitemap

FOOTER = "Our firm has been making fine pumps for the valley since the year of the great flood, and is proud of it."


def footed(path):
    article = f"<article><h1>{path}</h1><p>{prose(path)}</p></article>"
    return Reply(f"<title>{path}</title><div>{article}<p>{FOOTER}</p></div>")


def with_footer(serve):
    return serve({path: footed(path) for path in hub(8)} | {"/": hub(8)["/"]})


async def holding(trial, site, text):
    return {path for path, each in (await trial.documents(site)).items() if text in each.text}


async def redact(document):
    paragraphs = (each.replace(text=each.text.replace("great flood", "[gone]")) for each in document.paragraphs)
    return document.replace(paragraphs=tuple(paragraphs))


async def test_turning_the_template_off_puts_no_old_text_into_transformed_pages(serve, trial):
    await trial.crawl(site := with_footer(serve))
    assert len(await holding(trial, site, "great flood")) == 1
    await trial.crawl(site, transforms=[redact], template=False)
    assert not await holding(trial, site, "great flood")
    assert len(await holding(trial, site, "[gone]")) == 8


async def test_a_page_that_new_transforms_have_not_seen_is_told_of(serve, trial):
    await trial.crawl(site := serve(hub(3)))
    site.routes["/p0"] = Reply(status=500)
    assert "have not seen 1 of" in (await trial.crawl(site, transforms=[redact])).warnings[0]


async def test_shared_text_moves_off_a_page_that_is_closed(serve, trial):
    await trial.crawl(site := with_footer(serve))
    (keeper,) = await holding(trial, site, FOOTER)
    site.routes[keeper] = Reply(status=401)
    for _ in range(3):
        await trial.crawl(site)
    assert len(await holding(trial, site, FOOTER) - {keeper}) == 1


async def test_a_trimmed_copy_is_still_one_after_its_readers_were_narrowed(serve, trial):
    site = with_footer(serve)
    site.routes |= {"/": page("home", *hub(8), "/copy"), "/copy": (copy := site.routes["/p5"])}
    await trial.crawl(site)
    for site.routes["/copy"] in (Reply(status=500), copy):
        await trial.crawl(site, allow=["staff"])
    assert "/copy" not in await trial.paths(site)


@pytest.mark.parametrize("now", [page("edited"), Reply(status=404)])
async def test_a_copy_takes_over_only_once_it_has_been_read(serve, trial, now):
    site = serve({"/": page("home", "/a", "/copy"), "/a": page("secret"), "/copy": page("secret")})
    site.routes["/sitemap.xml"] = sitemap(site.url + "/a")
    await trial.crawl(site)
    site.routes["/a"] = now
    await trial.crawl(site, only=["/a"])
    assert "/copy" not in await trial.paths(site)
    await trial.crawl(site, quick=True)
    assert "/copy" in await trial.paths(site)


async def test_an_archive_made_with_credentials_is_public_only_if_the_user_says_so(serve, trial):
    await trial.crawl(site := serve(hub(1)), archive=True, bearer="token")
    for public in (False, True):
        await trial.crawl(site, archive=True, offline=True, public=public)
        assert [each.permissions.public for each in (await trial.documents()).values()] == [public] * 2


async def test_the_archive_gives_no_page_that_has_since_been_refused_or_excluded(serve, trial):
    await trial.crawl(site := serve(hub(3)), archive=True, extract=False)
    site.routes["/p0"] = Reply(status=403)
    await trial.crawl(site, archive=True, extract=False)
    await trial.crawl(site, archive=True, offline=True, exclude=["/p1"])
    assert await trial.paths(site) == {"/", "/p2"}

import pytest

import asynccrawl
from asynccrawl.inspection.why import why
from asynccrawl.sources.website.actions import action_in
from asynccrawl.store.database import Store
from tests.support.sites import page, redirect, sitemap

ACTIONS = [
    "/doku.php?do=edit&id=start",
    "/start?do=edit",
    "/Backups?edit",
    "/ikiwiki.cgi?do=create&page=valves",
    "/wiki.cgi?id=Start;action=edit",
    "/index.php?action=purge&title=Valve",
    "/index.php?Action=Delete_Post&p=3",
    "/index.php?task=cart.add",
    "/poll?action=vote&choice=2",
    "/?action=logout",
    "/shop/?add-to-cart=17",
    "/cart/?remove_item=5f3a",
    "/thread/9?subscribe=1",
    "/cart/add?id=17",
    "/checkout/cart/add/uenc/aHR0/product/17/",
    "/delete.php?id=4",
    "/wishlist/item/remove?form_key=1f2e",
    "/news?id=4&op=delete",
    "/comments/remove?_wpnonce=1f2e",
]
ACTIONS_OF_A_MEMBER = [
    "/posts/7/delete",
    "/edit/7/",
    "/index.php?action=watch&title=Valve",
    "/alerts/cancel/1/",
    "/wishlists/e6gmid/add/10/",
    "/tickets/1/followup_delete/7/",
    "/delete-comment/7",
    "/tickets/1/remove_attachment",
    "/tickets/1/close",
    "/tickets/1/?take",
    "/tickets/1/?action=resolve",
    "/Ticket/Display.html?Action=SetTold&id=1",
    "/Ticket/Display.html?CSRF_Token=97a1",
    "/valve/_move/",
    "/ann/pump/_edit/main/README.md",
    "/user/settings/security/two_factor/enroll",
]
PAGES = [
    "/wiki/Edit",
    "/docs/api/delete",
    "/docs/api/delete?lang=en&version=2",
    "/docs/cart/add",
    "/docs/settings/security",
    "/help/account/security/two-factor",
    "/news/archive/2020",
    "/2024/05/move",
    "/tag/lock/page/2",
    "/help/cancel-an-order/7",
    "/claim/7",
    "/wiki/12/edit_history",
    "/category/trash_bags/15",
    "/door-lock/12",
    "/category/door_lock/15",
    "/kb/12/create_account",
    "/users/7/mark_twain",
    "/tips/7/remove-stains",
    "/tips/remove-stains/page/2",
    "/products?take=20",
    "/blog/add-to-cart/",
    "/tips/remove-stains?id=3",
    "/index.php?title=Edit",
    "/index.php?action=view&title=Delete",
    "/index.php?action=editorial",
    "/index.php?action=address",
    "/index.php?action=settlement",
    "/doku.php?id=edit",
    "/page?edit=0&id=3",
    "/doku.php?do=export_pdf&id=start",
    "/help?cmd=delete",
    "/api?transaction=rollback",
    "/search?q=action%3Dedit",
    "/watch?id=7",
    "/rollcall?vote=12",
    "/books?edition=2&editor=7",
    "/list?csrfmiddlewaretoken=1f2e&page=2",
    "/file?_wpnonce=1f2e&download=3",
]


@pytest.mark.parametrize("key", [*ACTIONS, *ACTIONS_OF_A_MEMBER, *PAGES])
def test_a_verb_counts_only_as_a_command(key):
    assert bool(action_in(key, is_signed_in=False)) == (key in ACTIONS)
    assert bool(action_in(key, is_signed_in=True)) == (key not in PAGES)


def site_of(serve, *paths):
    site = serve({"/": page("home", *paths)})
    site.otherwise = lambda request: page(request.raw_path) if request.raw_path in paths else page("no", status=404)
    return site


async def test_no_action_is_requested_and_every_page_is(serve, trial):
    site = site_of(serve, *ACTIONS, *ACTIONS_OF_A_MEMBER, *PAGES)
    for _ in range(2):
        report = await trial.crawl(site)
        assert sum(each.count for each in report.skips if each.reason == "action") == len(ACTIONS)
    assert set(site.requested()).isdisjoint(ACTIONS)
    assert await trial.paths(site) == {"/", *ACTIONS_OF_A_MEMBER, *PAGES}


async def test_each_reason_names_a_rule_that_overrules_it(serve, trial):
    site, signed_in = site_of(serve, *ACTIONS, *ACTIONS_OF_A_MEMBER), {"headers": {"Authorization": "Bearer x"}}
    report = await trial.crawl(site, **signed_in)
    assert set(site.requested()).isdisjoint([*ACTIONS, *ACTIONS_OF_A_MEMBER])
    skips = [each for each in report.skips if each.reason == "action"]
    async with Store(trial.db) as store:
        assert (await store.read(why, skips[0].example)).detail == skips[0].detail
    await trial.crawl(site, keep_families=[each.detail.split("'")[1] for each in skips], **signed_in)
    assert {*ACTIONS, *ACTIONS_OF_A_MEMBER} - set(site.requested()) == {"/?action=logout"}
    site.log.clear()
    await trial.crawl(site, keep_families=["*"], **signed_in)
    assert set(site.requested()).isdisjoint([*ACTIONS, *ACTIONS_OF_A_MEMBER])


@pytest.mark.parametrize("status", [301, 302])
async def test_a_redirect_to_an_action_is_not_followed(serve, trial, status):
    site = serve({"/": page("home", "/new"), "/new": redirect("/new?do=edit", status)})
    await trial.crawl(site)
    assert "/new?do=edit" not in site.requested()
    assert trial.reason("/new?do=edit") == "action"


@pytest.mark.parametrize("path", ["/guide?do=edit", "/cart/add/7"])
@pytest.mark.parametrize("namer", ["sitemap", "later sitemap", "start", "list", "only"])
async def test_what_is_named_as_a_page_is_one(serve, trial, path, namer):
    site = site_of(serve, path)
    if namer in ("later sitemap", "only"):
        await trial.crawl(site)
    if "sitemap" in namer:
        site.routes["/sitemap.xml"] = sitemap(site.url + path)
    source = {"start": site.url + path, "list": asynccrawl.UrlList([site.url + path], name="list")}.get(namer, site)
    await trial.crawl(source, **{"only": [site.url + path]} if namer == "only" else {})
    assert path in await trial.paths(site)

import sqlite3
import time
from calendar import monthcalendar
from contextlib import closing
from datetime import date, timedelta
from hashlib import sha256
from itertools import count, pairwise

import pytest

from asynccrawl.sources.website import traps
from tests.support.sites import NOUNS, Reply, hub, page, prose

MISSING = Reply(status=404)


def under(prefix, reply):
    return lambda request: reply(request) if request.raw_path.startswith(prefix) else MISSING


def trapped(trial):
    with closing(sqlite3.connect(trial.db)) as db:
        return db.execute("SELECT count(*) FROM nodes WHERE reason = 'trap'").fetchone()[0]


@pytest.mark.parametrize(
    ("start", "link"),
    [
        ("/t?p=1", lambda path: path + "&amp;p=1"),
        ("/t?p=1", lambda path: path + "x" * 100),
        ("/t/", lambda path: "docs/"),
        ("/t/", lambda path: "a/b/"),
        ("/t/", lambda path: "1/"),
    ],
)
async def test_a_growing_url_is_cut_and_reported(serve, trial, start, link):
    site = serve({"/": page("home", start)})
    site.otherwise = under("/t", lambda request: page(request.raw_path, link(request.raw_path)))
    assert (await trial.crawl(site)).status == "complete"
    assert len(site.log) < 40
    assert trapped(trial) == 1


OLD, NEW = "0a" * 20, "1b" * 20
HISTORY = [
    f"/ann/pump/src/commit/{OLD}/README.md",
    f"/ann/pump/commits/commit/{OLD}",
    f"/group/sub/pump/-/blob/{OLD}/docs/a.md",
    f"/ann/pump/tree/{OLD}",
    "/ann/pump/blame/branch/main/README.md",
    "/wiki/pump/_history/",
    "/+history/Pump",
    "/+show/+90873f69/Pump",
]
PRESENT = [
    "/wiki/pump/history/",
    "/wiki/pump_history",
    "/ann/pump/src/branch/main/README.md",
    f"/ann/pump/commit/{OLD}",
    f"/files/blob/{OLD}/report",
    f"/a/b/media/{OLD}/report",
    "/blog/tag/blame/page/2",
    f"/ann/gist/raw/{OLD}/notes",
]


async def test_a_repository_is_read_without_its_history_unless_that_is_asked_for(serve, trial):
    site = serve({"/": page("home", *HISTORY, *PRESENT)} | {path: page(path) for path in HISTORY + PRESENT})
    report = await trial.crawl(site)
    assert await trial.paths(site) == {"/", *PRESENT}
    assert set(site.requested()).isdisjoint(HISTORY)
    await trial.crawl(site, keep_families=[each.detail.split("'")[1] for each in report.skips if each.reason == "trap"])
    assert await trial.paths(site) == {"/", *PRESENT, *HISTORY}


def test_the_commit_of_the_start_is_no_history():
    assert not traps.history_in(f"/ann/pump/blob/{OLD}/a.md", f"/ann/pump/tree/{OLD}")
    assert traps.history_in(f"/ann/pump/blob/{NEW}/a.md", f"/ann/pump/tree/{OLD}")


@pytest.mark.parametrize("path", ["/java/java/java", "/tiles/1/1/1/1", "/en/docs/en/docs", "/api/v1/api/v2/api"])
def test_real_paths_may_repeat_a_little(path):
    assert traps.in_url("http://s.test" + path, 2048, 30) is None


@pytest.mark.parametrize("form", ["/t/{}/{:02}", "/t?month={}-{:02}", "/t?year={}&month={}", "/t?ym={}{:02}"])
async def test_a_calendar_ends_and_old_archives_do_not(serve, trial, form):
    now = date.today().year * 12
    months = {form.format(month // 12, month % 12 + 1): month for month in range(now - 1200, now + 1200)}
    paths = {month: path for path, month in months.items()}
    site = serve({"/": page("home", paths[now], "/archive/1971/05"), "/archive/1971/05": page("archive")})
    site.otherwise = under("/t", lambda r: page(r.raw_path, paths[months[r.raw_path] + 1]))
    await trial.crawl(site)
    assert 36 < len(site.log) < 60
    assert "/archive/1971/05" in await trial.paths(site)
    assert trapped(trial) == 1


async def test_an_archive_with_new_text_goes_back_past_a_quiet_month_and_thirty_years(serve, trial):
    days = [date(date.today().year - 30, 2, 20) - timedelta(n) for n in range(80)]
    site = serve({"/": page("home", f"/log/{days[0]}")})
    for n, (day, before) in enumerate(pairwise(days)):
        site.routes[f"/log/{day}"] = page("Nothing today" if 5 < n < 45 else f"Entry {n * n}", f"/log/{before}")
    await trial.crawl(site)
    assert f"/log/{days[-2]}" in await trial.paths(site)


async def test_pictures_are_content(serve, trial):
    site = serve({f"/comic/{n}": Reply(f"<img src=/{n}.png><a href={n + 1}>Next</a>") for n in range(40)})
    site.routes |= {"/": page("home", "/comic/0"), "/comic/40": page("afterword")}
    await trial.crawl(site)
    assert "/comic/40" in await trial.paths(site)


async def test_an_empty_calendar_in_any_language_ends_in_the_past_too(serve, trial):
    def month(request):
        year, number = map(int, request.path.split("/")[2:])
        rows = "".join(f"<tr>{''.join(f'<td>{day or str()}' for day in week)}" for week in monthcalendar(year, number))
        before = f"/t/{year - (number == 1)}/{(number - 2) % 12 + 1}"
        return Reply(f"<h1>{NOUNS[number]}kuu {year}</h1><table>{rows}</table><a href={before}>&lt;</a>")

    site = serve({"/": page("home", f"/t/{date.today().year}/1")})
    site.otherwise = under("/t/", month)
    report = await trial.crawl(site)
    assert len(site.log) < 60
    assert ("trap", 1) in [(each.reason, each.count) for each in report.skips]


def test_numbers_that_only_look_like_dates_are_followed():
    assert not traps.beyond_the_calendar("/thread/2045/2", ["/thread/2045/3"], date(2026, 1, 1))


async def test_empty_result_pages_end_and_a_long_real_series_does_not(serve, trial):
    def results(request):
        return page("No results", f"?page={int(request.query['page']) + 1}")

    site = serve({f"/part{n}": Reply(f"<h1>Part {n}</h1><nav><a href=part{n + 1}>next</a></nav>") for n in range(60)})
    site.routes["/"] = page("home", "/t?page=1", "/part0")
    site.otherwise = under("/t", results)
    await trial.crawl(site)
    assert "/part59" in await trial.paths(site)
    assert trapped(trial) == 1


@pytest.mark.parametrize(
    ("words", "link", "most"),
    [
        ("No results on page {n}", "/t/{next}", 40),
        ("Nothing", "/t?page={next}&amp;token={token}", 40),
        ("Page {n}", "/t?page={next}", 270),
        ("Week {n} of the calendar", "/t/calendar?t={week}", 270),
    ],
)
async def test_a_series_that_only_counts_ends(serve, trial, words, link, most):
    def links(n):
        return link.format(next=n + 1, token=sha256(b"%d" % n).hexdigest(), week=int(time.time()) + n * 7 * 86400)

    numbers = count(1)
    site = serve({"/": page("home", links(0))})
    site.otherwise = under("/t", lambda _: page("List", links(n := next(numbers)), body=words.format(n=n)))
    assert (await trial.crawl(site, max_pages=400)).status == "complete"
    assert len(site.log) < most
    assert trapped(trial) == 1


async def test_a_relative_menu_on_a_page_for_any_path_ends(serve, trial):
    site = serve({"/": page("home", "/t.php/")})
    site.otherwise = under("/t.php/", lambda _: page("article", *(f"{name}/" for name in "abcde")))
    assert (await trial.crawl(site, max_pages=400)).status == "complete"
    assert trapped(trial)


@pytest.mark.parametrize("figure", ["1.{:04}", "{}"])
async def test_dated_pages_that_differ_only_in_their_figures_are_all_read(serve, trial, figure):
    days = [date.today() - timedelta(n) for n in range(61)]
    site = serve({"/": page("home", f"/rates/{days[0]}")})
    for n, (day, before) in enumerate(pairwise(days)):
        site.routes[f"/rates/{day}"] = page("Rates", f"/rates/{before}", body=f"{day}: {figure.format(100 + 7 * n)}")
    assert (await trial.crawl(site)).added == 61


async def test_a_streak_cuts_no_link_to_a_stored_document(serve, trial):
    site = serve({f"/p{n}": page(f"part {n}", f"/p{n + 1}") for n in range(40)} | {"/": page("home", "/p0")})
    await trial.crawl(site)
    site.routes |= {f"/p{n}": page("withdrawn", f"/p{n + 1}") for n in range(30)}
    await trial.crawl(site, allow_mass_delete=True)
    assert "/p39" in await trial.paths(site)


@pytest.mark.parametrize("echo", [False, True])
async def test_soft_404s_are_not_indexed_and_pages_about_errors_are(serve, trial, echo):
    site = serve({"/": page("home", "/gone", "/errors", "/a"), "/errors": page("404 Not Found"), "/a": page("a")})
    site.otherwise = lambda request: page("Hmm", "/more", body=f"<p>{request.path * echo} is elsewhere.</p>")
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/errors", "/a"}
    assert trial.reason("/gone") == "soft_404"
    del site.routes["/a"]
    assert (await trial.crawl(site)).deleted == 1


async def test_a_home_page_that_answers_for_every_url_is_still_a_page(serve, trial):
    site = serve({"/start": page("start", "/", "/gone"), "/a": page("a")})
    site.otherwise = page("home", "/a")
    await trial.crawl(site.url + "/start")
    assert await trial.paths(site) == {"/start", "/", "/a"}


@pytest.mark.parametrize("path", ["/shop/old", "/shop/old/", "/shop/old.html", "/shop/item?id=7"])
@pytest.mark.parametrize(
    "top", ["<title>Product not found | Shop</title>", "<title>Shop</title><h1>Page not found</h1>"]
)
async def test_not_found_is_believed_only_if_urls_like_it_say_so_too(serve, trial, path, top):
    notice = Reply(f"{top}<p>Try the search.</p>")
    site = serve({"/": page("home", path), path: notice})
    await trial.crawl(site)
    assert path in await trial.paths(site)
    site.otherwise = under("/shop/", lambda _: notice)
    report = await trial.crawl(site)
    assert (trial.reason(path), report.deleted) == ("soft_404", 1)
    assert [(each.reason, each.count) for each in report.skips] == [("soft_404", 1)]


async def test_a_page_that_differs_from_the_stock_answer_only_in_its_figures_is_a_page(serve, trial):
    requests = count(1000)

    def stock(items):
        return Reply(f"<title>Stock</title><p>{items} items in stock.</p><p>Request {next(requests)}</p>")

    site = serve({"/": page("home", "/bolts", "/gone"), "/bolts": lambda _: stock(17)})
    site.otherwise = lambda _: stock(0)
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/bolts"}


async def test_the_page_that_a_host_falls_back_to_is_kept_once_at_its_own_url(serve, trial):
    site = serve({"/": page("home", "/x", "/docs/intro")})
    for body in ("", "<p>One more sentence has been added to the page.</p>"):
        site.otherwise = page("Intro", body=body)
        await trial.crawl(site)
        assert await trial.paths(site) == {"/", "/docs/intro"}
    assert "One more" in (await trial.documents(site))["/docs/intro"].text


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(f"<h1>Sorry</h1><p>{prose('apology') * 9}</p>", 522), "http_error"),
        (Reply("<p>Wait</p>", 403, {"cf-mitigated": "challenge"}), "challenge"),
        (Reply("<script>window._cf_chl_opt={}</script>", 503), "challenge"),
        (Reply("<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>"), "challenge"),
        (Reply("<script src='https://ct.captcha-delivery.com/c.js'></script><p>One more step</p>"), "challenge"),
        (Reply(), "empty"),
    ],
)
async def test_a_stand_in_leaves_the_stored_text(serve, trial, reply, reason):
    site = serve(hub(1))
    await trial.crawl(site)
    before = await trial.documents()
    site.routes["/p0"] = reply
    assert (await trial.crawl(site)).failed == 1
    assert (trial.reason("/p0"), await trial.documents()) == (reason, before)


async def test_a_page_about_challenges_is_indexed(serve, trial):
    site = serve(hub(1) | {"/p0": Reply("<title>Bots</title><p>Look for <code>_cf_chl_opt</code> in the page.</p>")})
    assert (await trial.crawl(site)).added == 2


async def test_the_links_of_a_page_that_answers_for_every_url_are_followed(serve, trial):
    site = serve({"/": page("choose a language", "/en/"), "/a": page("a")})
    site.otherwise = page("welcome", "/a", "deeper/")
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/en/", "/a"}
    assert len(site.log) < 10


async def test_a_vendors_script_on_every_page_is_no_challenge(serve, trial):
    script = "<script src='/cdn-cgi/challenge-platform/h/b/scripts/jsd/main.js'></script>"
    site = serve(hub(2) | {"/p0": Reply(f"<h1>Contact</h1><p>Call us on weekdays, from nine to five.</p>{script}")})
    assert (await trial.crawl(site)).added == 3
    site.routes["/p1"] = Reply("<script src='https://ct.captcha-delivery.com/c.js'></script>", 404)
    assert (await trial.crawl(site)).deleted == 1

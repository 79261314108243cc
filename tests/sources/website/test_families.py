import json
import random
from collections import Counter
from itertools import product

import pytest

import asynccrawl
from asynccrawl.engine import curation
from asynccrawl.extraction.paragraphs import checksum
from asynccrawl.inspection.why import why
from asynccrawl.sources.website import yields
from asynccrawl.sources.website.families import Address, may_be_variant
from asynccrawl.sources.website.novelty import Comparison
from asynccrawl.sources.website.texts import Corpus, Text, WordIndex
from asynccrawl.store import families, sources
from asynccrawl.store.database import Store
from tests.support import variants
from tests.support.crawls import Trial
from tests.support.sites import NOUNS, Reply, page, prose, sitemap
from tests.support.variants import MISSING, link, products

JSON = "application/json"


@pytest.fixture
def host(serve):
    def host(reply, routes=()):
        site = serve(routes)
        site.otherwise = reply
        return site

    return host


async def ask(trial, query, *args):
    async with Store(trial.db) as store:
        return await store.write(query, *args)


async def assert_settled(trial, site):
    """A second run asks for nothing new, and changes nothing."""
    changes, requested = await trial.changes(), {each for each in site.requested() if not each[1:].isdigit()}
    site.log.clear()
    assert (await trial.crawl(site)).status == "complete"
    assert await trial.changes() == changes
    assert {each for each in site.requested() if not each[1:].isdigit()} == requested


@pytest.mark.parametrize(
    ("key", "family"),
    [
        ("/shop?colour=red&q=&sort=price", "/shop?colour=*&sort=*"),
        ("/blog?f%5B0%5D=a&f%5B1%5D=b", "/blog?f[]=*&f[]=*"),
        ("/issues?labels=1%2C2", "/issues?labels=*&labels=*"),
        ("/index.php?action=edit&title=Valve", "/index.php?action=edit&title=*"),
        ("/i.php?/topic/7/", "/i.php?*"),
        ("/rows/17.json", "/rows/*.json"),
        ("/v2/_sources/api/pump.rst.txt", "/v2/_sources/*"),
        ("/shop/colour/red/size-m/page/2", "/shop/colour/*/size-*/page/*"),
        ("//a1.example.com/tag/pumps/", "//a1.example.com/tag/*"),
    ],
)
def test_a_family_is_named_by_its_shape(key, family):
    assert may_be_variant(key)
    assert Address.of(key).family() == family


@pytest.mark.parametrize("key", ["/", "/docs/intro.html", "/category/boots/trail-boot", "/2024/05/notes", "/a.pdf"])
def test_ordinary_paths_do_not_wait(key):
    assert not may_be_variant(key)


def test_any_key_can_be_taken_apart():
    rng = random.Random(0)
    parts = [
        *"/?&=,%#.*[]_-",
        "tag",
        "page",
        "2024",
        "05",
        "index2.html",
        ".json",
        "%2F",
        "%00",
        "²",
        "+",
        "sort",
        "//",
    ]
    for _ in range(5000):
        address = Address.of("/" + "".join(rng.choices(parts, k=rng.randrange(9))))
        assert address.family(wide=True) and address.combinations() and address.patience
        assert address.key not in address.broader()


@pytest.mark.parametrize(
    ("address", "caption"),
    [
        ("/product/{}", "{} products found"),
        ("/item?id={}", "Es gibt {} Artikel in dieser Auswahl"),
        ("/shop?id={}", ""),
    ],
)
async def test_a_shop_ends_with_every_product(host, trial, address, caption):
    site = host(variants.shop(products(60), address, caption=caption))
    assert (await trial.crawl(site)).status == "complete"
    wanted, paths = {address.format(n) for n in range(1, 61)}, await trial.paths(site)
    assert wanted <= paths
    assert len(paths - wanted) <= 6, paths - wanted
    assert len(site.log) < 220
    await assert_settled(trial, site)


async def test_a_variant_is_never_published_only_to_be_withdrawn(host, trial):
    report = await trial.crawl(site := host(variants.shop(products(30))))
    assert not [each for each in report.deletions if "/shop" in each.url]
    assert report.added == len(await trial.paths(site))


@pytest.mark.parametrize("address", ["/item?id={}", "/shop?id={}", "/?module=goods&id={}"])
async def test_records_that_their_listing_repeats_in_full_are_all_kept(host, trial, address):
    shop = variants.shop(products(120), address, per_page=200, describe=lambda name: "")
    site = host(lambda request: record(request) if "id" in request.query else shop(request))

    def record(request):
        item = products(120)[int(request.query["id"]) - 1]
        return variants.framed(request, item["name"], f"<p>by {item['maker']}, {item['cost']} EUR</p>")

    await trial.crawl(site)
    assert {address.format(n) for n in range(1, 121)} <= await trial.paths(site)


async def test_a_forum_keeps_every_post_once(host, trial):
    site = host(variants.forum(22))
    await trial.crawl(site)
    text = "\n".join(each.text for each in (await trial.documents()).values())
    assert {text.count(prose(f"{thread}/{n}")) for thread in range(1, 23) for n in range(25)} == {1}
    assert len(site.log) < 500  # of 1,300, besides the sign-in page's
    await assert_settled(trial, site)


async def test_a_wiki_keeps_every_article_and_stub(host, trial):
    site = host(wiki := variants.wiki(90))
    await trial.crawl(site)
    wanted, paths = {f"/index.php?action=view&title={each}" for each in wiki.titles[1:]}, await trial.paths(site)
    assert wanted <= paths
    assert len(paths - wanted) <= 5, paths - wanted
    await assert_settled(trial, site)


FOLDERS = ["/tag/{}.html", "/color/{}", "/api/awt/color/{}.html", "/sort/{}.php"]


@pytest.mark.parametrize("form", [*FOLDERS, "/show?tag={}"])
@pytest.mark.parametrize(
    ("title", "after"),
    [("{}", ""), ("Class {} (Manual 17)", "<p>Back to <a href=/all>Catalogue</a><ul><li><a href=/>Welcome</a></ul>")],
)
async def test_a_page_named_after_its_url_is_kept_though_an_index_repeats_it(host, trial, form, title, after):
    says = {name.title(): " ".join(random.Random(name).sample(NOUNS, 8 if after else 2)) for name in NOUNS[:20]}
    index = "".join(f"<li>{link(form.format(name), name)}: {text}" for name, text in says.items())
    routes = {
        "/": page("Welcome", "/all"),
        "/all": Reply(f"<title>Catalogue</title><h1>Catalogue</h1><ul>{index}</ul>"),
    }
    for name, text in says.items():
        routes[form.format(name)] = Reply(f"<title>{title.format(name)}</title><h1>{name}</h1><p>{text}</p>{after}")
    await trial.crawl(site := host(MISSING, routes))
    assert await trial.paths(site) == set(routes)
    await assert_settled(trial, site)


async def test_a_manuals_folder_may_be_named_like_a_facet(host, trial):
    def entry(name, text):
        above = f"<p>Package {link('/awt/color/index.html', 'awt.color')}"
        return Reply(f"<title>{name} (Manual)</title><main><h1>{name}</h1>{above}{text}</main>")

    errors = ["ProfileError", "GamutError"]
    says = "<p>Raised by the library.<p>Constructs a {} with the given detail message.<p>Inherits cause and trace"
    routes = {f"/awt/color/{each}.html": entry(each, says.format(each)) for each in errors}
    routes["/awt/color/tree.html"] = entry("Class hierarchy", "".join(f"<p>{each}" for each in errors))
    rows = "".join(f"<p>{link(path, path[11:-5])}<p>Raised by the library." for path in routes)
    routes["/awt/color/index.html"] = Reply(f"<title>Package awt.color</title><main>{rows}</main>")
    await trial.crawl(site := host(MISSING, routes | {"/": page("home", "/awt/color/index.html")}))
    assert await trial.paths(site) == {"/", *routes}


@pytest.mark.parametrize("form", FOLDERS)
@pytest.mark.parametrize("caption", ["", "<h1>{}</h1><p>Showing 3 results</p>"])
async def test_a_listing_named_after_its_url_is_not_published(host, trial, form, caption):
    posts = {f"/p{n}": f"Thing {NOUNS[n]}" for n in range(6)}
    tags = {form.format(name): (name, list(posts)[:n]) for n, name in enumerate(NOUNS[10:15], 1)}
    routes = {"/": page("home", *posts, *tags)} | {path: page(name) for path, name in posts.items()}
    for path, (name, listed) in tags.items():
        entries = "".join(f"<h2>{link(each, posts[each])}</h2><p>{prose(posts[each])[:90]}…</p>" for each in listed)
        routes[path] = Reply(f"<title>{name}</title>{caption.format(name)}{entries}")
    await trial.crawl(site := host(MISSING, routes))
    assert await trial.paths(site) == {"/", *posts}


@pytest.mark.parametrize(("left_out", "is_new"), [([], True), (["Advanced export"], False)])
def test_a_line_that_is_left_out_of_a_page_is_not_new_in_its_variant(left_out, is_new):
    table = "<title>Shop</title><table><tr><th>Name<th>Colour<tr><td>Boots<td>red</table>"
    base = Text(asynccrawl.extract(table, "text/html"), map(checksum, left_out))
    variant = Text(asynccrawl.extract(f"{table}<p>Advanced export", "text/html"), [])
    assert (
        Comparison(Address.of("/shop?colour=red"), variant, Corpus([base], WordIndex()), [], True, True).is_new()
        is is_new
    )


@pytest.mark.parametrize(("known", "is_new"), [("1.5", False), ("1,5", True)])
def test_a_figure_in_a_sentence_is_compared_as_it_is_spelt(known, is_new):
    sentence = "<p>{} boots weigh {} kilograms whenever soaked through."
    page = "<title>Shop</title>" + sentence.format("Old", "1.5") + sentence
    base = Text(asynccrawl.extract(page.format("These blue", known), "text/html"), [])
    variant = Text(asynccrawl.extract(page.format("These red", "1.5"), "text/html"), [])
    assert (
        Comparison(Address.of("/shop?colour=red"), variant, Corpus([base], WordIndex()), [], True, True).is_new()
        is is_new
    )


@pytest.mark.parametrize("key", ["/shop?colour=red", "/shop?page=2", "/shop.json"])
@pytest.mark.parametrize(("known", "again"), [("1990s", "1990s"), ("250 ms", "31.5 ms"), ("09:30:00", "09:30:01")])
def test_a_timing_inside_a_sentence_does_not_make_it_new(key, known, again):
    sentence = "<p>Stout leather boots stayed dry around {} whenever walkers waded through cold mountain streams."
    base = Text(asynccrawl.extract(f"<title>Shop</title><p>Old stock.{sentence.format(known)}", "text/html"), [])
    variant = Text(asynccrawl.extract(f"<title>Shop</title>{sentence.format(again)}", "text/html"), [])
    assert not Comparison(Address.of(key), variant, Corpus([base], WordIndex()), [], True, False).is_new()


def test_a_name_that_looks_like_a_timing_is_still_a_name():
    def text(title, body):
        return Text(asynccrawl.extract(f"<title>{title}</title><p>{body}", "text/html"), [])

    linked = [text(each, prose(each)) for each in ("1980s", "1990s")]
    listing = text("Decades", "1980s, 1990s")
    assert Comparison(Address.of("/d?page=2"), listing, Corpus(linked, WordIndex()), linked, True, False).is_listing


async def test_pages_that_turn_up_a_few_at_a_time_come_to_share_a_family(host, trial):
    posts = [f"/{first}-{second}/" for first in NOUNS[:4] for second in NOUNS]
    routes = {"/": page("home", "/page/2/")}
    for number, start in enumerate(range(0, len(posts), 5), 2):
        routes[f"/page/{number}/"] = page(f"list {number}", *posts[start : start + 5], f"/page/{number + 1}/")
    for post in posts:
        routes[post] = routes[f"{post}?share=mail"] = page(post, f"{post}?share=mail")
    await trial.crawl(site := host(MISSING, routes))
    assert set(posts) <= await trial.paths(site)
    assert sum("share" in each for each in site.requested()) < 40
    await assert_settled(trial, site)


async def test_a_listing_waits_for_an_entry_that_is_spelt_like_a_filter(host, trial):
    posts = {"/first/": "First post", "/second/": "Second post", "/price-of-gold/": "Price of gold"}
    entries = "".join(f"<h2>{link(path, name)}</h2><p>{prose(name)}</p>" for path, name in posts.items())
    routes = {"/": page("home", "/page/2/"), "/page/2/": Reply(f"<title>home</title>{entries}")}
    await trial.crawl(site := host(MISSING, routes | {path: page(name) for path, name in posts.items()}))
    assert await trial.paths(site) == {"/", *posts}
    await assert_settled(trial, site)


@pytest.mark.parametrize("name", ["Month: May 2020", "Archiv Mai 2020"])
@pytest.mark.parametrize("archive", ["/2020/05/", "/archive/2020/5/", "/?m=202005", "/news?month=2020-05"])
@pytest.mark.parametrize("own", ["", prose("editorial")], ids=["bare", "editorial"])
async def test_a_months_archive_is_not_new_for_naming_its_month(host, trial, name, archive, own):
    posts = {"/first/": "First post", "/second/": "Second post"}
    entries = "".join(f"<h2>{link(path, title)}</h2><p>{prose(title)}</p>" for path, title in posts.items())
    routes = {"/": page("home", body=f"<p>{link(archive, name)}")} | {path: page(posts[path]) for path in posts}
    routes[archive] = Reply(f"<title>{name}</title><h1>{name}</h1><p>Viewing posts from May, 2020<p>{own}</p>{entries}")
    await trial.crawl(site := host(MISSING, routes))
    assert await trial.paths(site) == {"/", *posts, *[archive] * bool(own)}


async def test_a_category_does_not_give_way_to_its_filter_in_a_language_that_is_not_known(host, trial):
    about, items = f"<title>Tents</title><h1>Tents</h1><p>{prose('tents')}</p>", ["/item?id=1", "/item?id=2"]
    links = " ".join(link(each, each) for each in (*items, "/category/tents/?rating=1"))
    routes = {"/": page("home", "/category/tents/"), "/category/tents/": Reply(f"{about}<nav>{links}</nav>")}
    routes["/category/tents/?rating=1"] = Reply(f"{about}<p>Yhtään tuotetta ei löytynyt.")
    await trial.crawl(site := host(MISSING, routes | {each: page(each) for each in items}))
    assert "/category/tents/" in await trial.paths(site)


async def test_an_empty_month_is_not_published(host, trial):
    months = {"/list/2025/11/": "November 2025", "/list/2025/12/": "December 2025"}
    empty = "<p>0 discussions<p>Sorry, no email threads could be found for this month."
    routes = {path: Reply(f"<title>{name}</title><h1>{name}</h1>{empty}") for path, name in months.items()}
    await trial.crawl(site := host(MISSING, routes | {"/": page("home", *months)}))
    assert await trial.paths(site) == {"/"}


async def test_a_page_that_repeats_another_above_a_form_is_not_published(host, trial):
    routes = {
        "/": page("home", "/pump/", "/api/add"),
        "/pump/": page("pump", body=f"<p>No reviews yet.<p>{link('/pump/reviews/add/', 'pump')}"),
        "/pump/reviews/add/": page("pump", body="<form><textarea></textarea></form>"),
        "/api/add": page("add"),
    }
    await trial.crawl(site := host(MISSING, routes))
    assert await trial.paths(site) == {"/", "/pump/", "/api/add"}
    await assert_settled(trial, site)


async def test_the_markup_of_a_page_is_not_published_unless_it_says_more(host, trial):
    markup = ["/pump/_source/", "/pump/2/annotate"]
    routes = {
        "/": page("home", "/pump/", "/api/", "/api/annotate", "/lone/raw"),
        "/pump/": page("pump", *markup),
        "/pump/_source/": Reply(f"<title>Source of pump</title><pre># pump\n\n{prose('pump')}</pre>"),
        "/pump/2/annotate": Reply(f"<title>Version 2</title><table><tr><td>1<td># pump<tr><td>2<td>{prose('pump')}"),
        **{path: page(path) for path in ("/api/", "/api/annotate", "/lone/raw")},
    }
    await trial.crawl(site := host(MISSING, routes))
    assert await trial.paths(site) == routes.keys() - markup
    await assert_settled(trial, site)


def test_a_url_inside_a_sentence_does_not_make_another_format_new():
    text = "Stout leather boots sold through https://example.com/boots stay dry whenever walkers wade cold streams."
    base = Text(asynccrawl.extract(f"<title>Shop</title><p>{text}", "text/html"), [])
    variant = Text(asynccrawl.extract(json.dumps({"about": text}), JSON), [])
    assert not Comparison(Address.of("/shop.json"), variant, Corpus([base], WordIndex()), [], True, False).is_new()


async def test_relatives_that_outgrow_the_cache_are_not_read_again_for_each_variant(host, trial, monkeypatch):
    monkeypatch.setattr(yields, "_LEAST_CAPACITY", 1000)
    reads, read = Counter(), yields._text_of
    monkeypatch.setattr(yields, "_text_of", lambda db, each: reads.update([each.key]) or read(db, each))
    guides = {f"/{name}": page(name) for name in NOUNS[:20]}
    menu = "".join(map(link, guides))
    lists = {f"/list?page={n}": Reply(f"<title>List</title><nav>{menu}</nav><p>{prose(n)}") for n in range(2, 32)}
    await trial.crawl(site := host(MISSING, guides | lists | {"/": page("home", *lists)}))
    assert await trial.paths(site) == {"/", *guides, *lists}
    assert {reads[each] for each in guides} == {1}


async def test_a_tags_page_that_quotes_a_post_without_its_name_is_not_published(host, trial):
    posts = {f"/p{n}": f"Thing {NOUNS[n]}" for n in range(6)}
    tags = {f"/tag/{name}.html": (name, post) for name, post in zip(NOUNS[10:16], posts, strict=True)}
    routes = {"/": page("home", *posts, *tags)} | {path: page(name) for path, name in posts.items()}
    for path, (name, post) in tags.items():
        routes[path] = Reply(f"<title>{name}</title><nav>{link(post, 'More')}</nav><p>{prose(posts[post])}</p>")
    await trial.crawl(site := host(MISSING, routes))
    assert await trial.paths(site) == {"/", *posts}


@pytest.mark.parametrize("address", ["/?p={}", "/notes/{}.html"])
async def test_a_blog_keeps_its_posts_and_not_the_listings_that_repeat_them(host, trial, address):
    site = host(variants.blog(19, address))
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", *map(address.format, range(19))}
    await assert_settled(trial, site)


@pytest.mark.parametrize(
    "form",
    ["/log?page={}", "/log?board=3&offset={}0", "/log?after=x{}", "/log?limit=9&order=new&page={}", "/log/page/{}"],
)
async def test_long_pagination_is_followed_past_pages_that_bring_nothing(host, trial, form):
    known = [f"/p{n}" for n in range(70)]
    routes = {"/": page("home", "/log", *known), "/log": page("log", form.format(2)), "/last": page("last")} | {
        each: page(each) for each in known
    }
    for n, each in enumerate([*known, "/last"], 2):
        routes[form.format(n)] = Reply(f"<title>Log</title><p>{link(each, each)}</p>{link(form.format(n + 1), '')}")
    await trial.crawl(site := host(MISSING, routes))
    assert "/last" in await trial.paths(site)


@pytest.mark.parametrize("form", ["/t?page={}", "/t?year={}", "/t?region=north&year={}", "/t?q=node/{}", "/t?view={}"])
async def test_tables_that_differ_only_in_their_figures_are_all_kept(host, trial, form):
    rng, paths = random.Random(0), [form.format(n) for n in range(1900, 1980)]

    def table(_):
        rows = "".join(f"<tr><td>{name}<td>{rng.randrange(9)}<td>{rng.randrange(9)}" for name in rng.sample(NOUNS, 6))
        return Reply(f"<title>Scores</title><table><tr><th>Team<th>Won<th>Lost{rows}</table>")

    routes = {each: table(each) for each in (*paths, "/t", "/t?region=north")}
    await trial.crawl(site := host(MISSING, routes | {"/": page("home", *routes)}))
    assert set(paths) <= await trial.paths(site)


async def test_a_few_real_pages_among_many_withdrawn_ones_are_found(host, trial):
    routes = {f"/doc?id={n}": page(f"doc {n}" if n % 25 == 24 else "withdrawn") for n in range(400)}
    await trial.crawl(site := host(MISSING, routes | {"/": page("home", *routes)}))
    assert {f"/doc?id={n}" for n in range(24, 400, 25)} <= await trial.paths(site)


async def test_the_one_filter_that_shows_more_is_found(host, trial):
    filters = [f"/issues?sort={order}&state={state}" for order in NOUNS for state in ("open", "mine")]
    closed = "/issues?sort=age&state=closed"
    routes = {"/": page("home", *filters, closed), closed: page("issues", "/issue/5"), "/issue/5": page("five")}
    await trial.crawl(site := host(page("issues"), routes))
    assert "/issue/5" in await trial.paths(site)


async def test_a_format_is_kept_only_if_it_says_more_than_its_page(host, trial):
    def data(name, **more):
        return Reply(
            json.dumps({"title": name, "body": prose(name), "took_ms": 0.123456789, **more}), content_type=JSON
        )

    routes = {"/a": page("a", "/a.json"), "/a.json": data("a"), "/b": page("b", "/b.json"), "/c.json": data("a", x=1)}
    routes["/b.json"] = data("b", readings=[f"{n * 7.31:.2f}" for n in range(40)])
    await trial.crawl(site := host(MISSING, routes | {"/": page("home", "/a", "/b", "/c.json")}))
    assert await trial.paths(site) == {"/", "/a", "/b", "/b.json", "/c.json"}


async def test_a_format_may_be_named_in_the_query(host, trial):
    def row(name):
        return Reply(f'id,summary,body\n1,{name},"{prose(name)}"\n', content_type="text/csv")

    routes = {"/a": page("a", "/a?format=csv"), "/a?format=csv": row("a")}
    routes |= {"/b": page("b", "/b?format=csv"), "/b?format=csv": row("unseen")}
    await trial.crawl(site := host(MISSING, routes | {"/": page("home", "/a", "/b")}))
    assert await trial.paths(site) == {"/", "/a", "/b", "/b?format=csv"}


async def test_a_source_is_published_only_if_its_page_is_missing(host, trial):
    sources = [f"/_sources/{name}.rst.txt" for name in ("index", "api/pump", "lost")]
    routes = {each: Reply(f".. note:: {prose(each)}", content_type="text/plain") for each in sources}
    routes |= {"/": page("home", "/api/pump.html", *sources), "/api/pump.html": page("pump")}
    await trial.crawl(site := host(MISSING, routes))
    assert await trial.paths(site) == {"/", "/api/pump.html", "/_sources/lost.rst.txt"}
    await assert_settled(trial, site)


async def test_what_a_sitemap_lists_is_fetched_and_published(host, trial):
    site = host(variants.shop(products(30)))
    first, later = "/shop?hue=red&maker=Acme&sort=name", ["/shop?sort=name", "/shop?layout=rows&maker=Dune&sort=name"]
    site.routes["/sitemap.xml"] = sitemap(site.url + first)
    await trial.crawl(site)
    assert await trial.paths(site) & {first, *later} == {first}
    site.routes["/sitemap.xml"] = sitemap(*(site.url + each for each in (first, *later)))
    await trial.crawl(site)
    assert {first, *later} <= await trial.paths(site)


async def test_the_summary_and_why_name_the_rule_that_overrules(host, trial):
    site = host(variants.shop(products(30)))
    report = await trial.crawl(site)
    stopped = {each.name: each for each in await ask(trial, families.stopped, 1)}
    assert stopped["/login?next=*"].unfetched > 10
    assert (stopped["/shop?sort=*"].fetched, stopped["/shop?sort=*"].withheld) == (2, 2)
    trap = next(
        each for each in report.skips if "--keep-family '/login?next=*'" in each.detail and each.reason == "trap"
    )
    assert (await ask(trial, why, trap.example)).detail == trap.detail
    assert "--keep-family '/shop?sort=*'" in (await ask(trial, why, "/shop?sort=name")).detail

    await trial.crawl(site, keep_families=["/login?next=*", "/shop?sort=name"])
    assert trap.example.removeprefix(site.url) in site.requested()
    assert "/shop?sort=name" in await trial.paths(site)
    await trial.crawl(site, keep_families=[])
    assert "/shop?sort=name" not in await trial.paths(site)


async def test_a_stored_source_can_be_told_to_keep_a_family(host, trial):
    report = await trial.crawl(site := host(variants.blog(10)))
    await ask(trial, curation.keep_family, report.source, "/tag/*")
    await ask(trial, curation.keep_family, report.source, "/tag/*")
    assert (await ask(trial, sources.named, report.source)).settings["keep_families"] == ["/tag/*"]
    assert (await trial.crawl(site, keep_families=["/tag/*"])).added == 3


async def test_only_fetches_a_stopped_url(host, trial):
    report = await trial.crawl(site := host(variants.shop(products(30))))
    url = next(each.example for each in report.skips if each.reason == "trap" and "/shop?" in each.example)
    await trial.crawl(site, only=[url])
    assert url.removeprefix(site.url) in site.requested()


async def test_a_withheld_page_is_published_once_nothing_else_holds_its_text(host, trial):
    copy = Reply(f"<title>a</title><p>{prose('a')}</p>")
    site = host(MISSING, {"/": page("home", "/a", "/a?print=1"), "/a": page("a"), "/a?print=1": copy})
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/a"}
    del site.routes["/a"]
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/a?print=1"}


async def test_a_stopped_family_gets_another_chance_with_new_members(host, trial):
    old = [f"/news?print={n}" for n in range(60)]
    site = host(lambda r: page("news") if r.path == "/news" else MISSING, {"/": page("home", "/news", *old)})
    await trial.crawl(site)
    site.routes |= {"/": page("home", "/news", *old, "/news?print=new"), "/news?print=new": page("fresh")}
    await trial.crawl(site)
    assert "/news?print=new" in await trial.paths(site)


async def test_an_outage_stops_no_family(host, trial):
    paths = [f"/doc?view={n}" for n in range(50)]
    site = host(lambda r: Reply(status=500) if r.query else MISSING, {"/": page("home", *paths)})
    await trial.crawl(site)
    site.routes |= {each: page(each) for each in paths}
    await trial.crawl(site)
    assert set(paths) <= await trial.paths(site)


async def test_discovery_ends_too_and_finds_every_product(host, trial):
    site = host(variants.shop(products(60), "/item?id={}"))
    assert (await trial.crawl(site, extract=False)).status == "complete"
    assert len(site.log) < 300
    await trial.crawl(site, discovered=True)
    assert {f"/item?id={n}" for n in range(1, 61)} == {each for each in await trial.paths(site) if "/item" in each}
    assert len(await trial.paths(site)) < 70


@pytest.mark.parametrize("make", [lambda: variants.shop(products(40), "/item?id={}"), lambda: variants.forum(3)])
async def test_timing_and_interruptions_change_nothing(host, trial, tmp_path, make):
    reply, rng = make(), random.Random(0)
    site = host(reply)
    await trial.crawl(site)
    requested = set(site.requested())

    def slowly(request):
        answer = reply(request)
        return Reply(answer.body, answer.status, delay=rng.random() / 200)

    site.otherwise, broken = slowly, Trial(tmp_path / "broken.db")
    site.log.clear()
    while (await broken.crawl(site, max_pages=15)).status != "complete":
        pass
    assert await broken.documents() == await trial.documents()
    assert {each for each in requested ^ set(site.requested()) if "?" in each} == set()


async def test_a_page_budget_counts_pages_that_wait_for_judgement(host, trial):
    routes = {f"/doc?id={n}": page(f"doc {n}") for n in range(50)}
    report = await trial.crawl(host(MISSING, routes | {"/": page("home", *routes)}), max_pages=25)
    assert report.added == len(await trial.paths()) == 25


async def test_a_depth_limit_is_kept_and_can_be_lifted(host, trial):
    site = host(variants.shop(products(30)))
    await trial.crawl(site, depth=1)
    assert trial.reason("/shop?page=2") == "depth"
    await trial.crawl(site, depth=None)
    assert 30 < len(await trial.paths(site)) < 37


async def test_an_ignored_parameter_is_removed_from_every_link(host, trial):
    links = ["/a?id=1&from=home", "/a?from=menu&id=1&f%5B0%5D=x", "/b?from=home"]
    site = host(MISSING, {"/": page("home", *links), "/a?id=1": page("a"), "/b": page("b")})
    await trial.crawl(site, ignore_parameters=["from", "f[*]"])
    assert await trial.paths(site) == {"/", "/a?id=1", "/b"}
    assert not [each for each in site.requested() if "from" in each]
    assert (await ask(trial, why, "/b?from=elsewhere")).state == "crawled"


@pytest.mark.parametrize("name", ["", "sort=price", "a,b", "?sort"])
def test_a_parameter_is_given_by_its_name_alone(name):
    with pytest.raises(asynccrawl.UsageError, match="not the name of a parameter"):
        asynccrawl.Website("example.com", ignore_parameters=[name])


async def test_a_parameter_that_changes_nothing_is_soon_given_up(host, trial):
    links = [f"/a?zz={n}" for n in range(300)]
    site = host(lambda r: page("a") if r.path == "/a" else MISSING, {"/": page("home", "/a", *links)})
    await trial.crawl(site)
    assert len(site.log) < 80


async def test_data_of_small_numbers_is_kept_beside_its_page(host, trial):
    rng = random.Random(0)
    rows = "".join(f"{NOUNS[n % 35]},{rng.randrange(9)},{rng.randrange(9)}\n" for n in range(200))
    routes = {"/": page("home", "/a"), "/a": page("a", "/a.csv", body=" ".join(NOUNS))}
    await trial.crawl(site := host(MISSING, routes | {"/a.csv": Reply(f"x,y,z\n{rows}", content_type="text/csv")}))
    assert "/a.csv" in await trial.paths(site)


async def test_facets_in_the_path_end_too(host, trial):
    choices = {"colour": NOUNS[:8], "size": NOUNS[8:14], "brand": NOUNS[14:22], "sort": ["price", "name"]}

    def listing(request):
        parts = request.path.split("/")[2:]
        chosen = dict(zip(parts[::2], parts[1::2], strict=False))
        more = (f"{request.path}/{name}/{each}" for name in choices if name not in chosen for each in choices[name])
        items = "".join(f"<li>{link(f'/p{n}', f'Thing {n}')}" for n in range(len(chosen), 9))
        return Reply(
            f"<title>Shop</title><nav>{''.join(map(link, more))}</nav><main><h1>Shop</h1><ul>{items}</ul></main>"
        )

    things = {f"/p{n}": page(f"Thing {n}") for n in range(9)}
    site = host(lambda r: listing(r) if r.path.startswith("/shop") else MISSING, things | {"/": page("home", "/shop")})
    assert (await trial.crawl(site)).status == "complete"
    assert await trial.paths(site) == {"/", "/shop", *things}
    assert len(site.log) < 100


async def test_records_without_titles_that_share_their_values_are_all_kept(host, trial):
    records = list(product(("small", "large"), ("red", "blue", "green"), (1, 10, 100, 1000)))
    form = "<title>Stock</title><main><p>Size {}</p><p>Colour {}</p><p>Left {}</p></main>"
    routes = {f"/r?id={n}": Reply(form.format(*each)) for n, each in enumerate(records)}
    await trial.crawl(site := host(MISSING, routes | {"/": page("home", *routes)}))
    assert set(routes) <= await trial.paths(site)

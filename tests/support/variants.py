"""Generated sites whose URLs multiply: each is a function from a request to its reply."""

import random
from urllib.parse import quote, urlencode

from tests.support.sites import NOUNS, Reply, prose

MISSING = Reply(status=404)
FACETS = {
    "maker": ["Acme", "Borealis", "Corvid", "Dune"],
    "hue": ["red", "green", "blue", "black", "white"],
    "fit": ["small", "medium", "large"],
}


def link(path, label="link", **query):
    query = urlencode({name: value for name, value in sorted(query.items()) if value})
    return f'<a href="{path}{"?" * bool(query)}{query.replace("&", "&amp;")}">{label}</a> '


def framed(request, title, main, menu=""):
    sign_in = f'<a href="/login?next={quote(request.raw_path, safe="")}">Sign in</a>' * (request.path != "/login")
    return Reply(
        f"<title>{title} | Works</title><nav>{link('/')}{sign_in}{menu}</nav><main><h1>{title}</h1>{main}</main>"
    )


def products(count, seed=0):
    rng = random.Random(seed)
    return [
        {
            "id": n,
            "name": f"{rng.choice(NOUNS).title()} {rng.choice(NOUNS)} {n}",
            "cost": rng.randrange(900, 9900) / 100,
        }
        | {name: rng.choice(values) for name, values in FACETS.items()}
        for n in range(1, count + 1)
    ]


def shop(stock, address="/product/{}", per_page=10, describe=prose, caption="{} products found"):
    """Facets, orders, layouts and pages, which all combine. `stock` may be changed later."""

    def reply(request):
        query = dict(request.query)
        if request.path == "/":
            return framed(request, "Welcome", f"<p>{prose('home')}</p>{link('/shop', 'Shop')}")
        if request.path == "/login":
            return framed(request, "Sign in", "<p>Enter the name and the password of your account.</p>")
        if item := next((each for each in stock if address.format(each["id"]) == request.raw_path), None):
            facts = "".join(f"<li>{name}: {item[name]}</li>" for name in (*FACETS, "cost"))
            return framed(request, item["name"], f"<p>{describe(item['name'])}</p><ul>{facts}</ul>", link("/shop"))
        if request.path != "/shop":
            return MISSING
        found = [each for each in stock if all(query.get(name, each[name]) == each[name] for name in FACETS)]
        found.sort(key=lambda each: each[query.get("sort", "id")])
        number = int(query.pop("page", 1))
        choices = {**FACETS, "sort": ["name", "cost"], "layout": ["grid", "rows"]}
        menu = "".join(link("/shop", each, **query | {name: each}) for name in choices for each in choices[name])
        menu += link("/shop", "Next", **query, page=number + 1) * (number * per_page < len(found))
        cards = "".join(
            f"<li>{link(address.format(each['id']), each['name'])} by {each['maker']}, {each['cost']} EUR</li>"
            for each in found[(number - 1) * per_page : number * per_page]
        )
        title = " ".join([*(query[name] for name in FACETS if name in query), "goods"])
        return framed(request, title, f"<p>{caption.format(len(found))}</p><ul>{cards}</ul>", menu)

    return reply


def forum(threads, posts=25, write=prose):
    """Everything is behind one script. Threads are paged, and each post has a permalink and a quote form."""

    def reply(request):
        query = request.query
        start = int(query.get("start", 0))
        if request.path == "/login":
            return framed(request, "Sign in", "<p>Enter the name and the password of your account.</p>")
        if request.path != "/":
            return MISSING
        if query.get("action") == "quote":
            return framed(request, "Sign in to reply", "<p>Only members of the board may write here.</p>")
        if "post" in query:
            thread, start = int(query["post"]) // 1000, int(query["post"]) % 1000 // 10 * 10
        elif not (thread := int(query.get("thread", 0))):
            rows = (link("/", f"Thread {n}", thread=n) for n in range(start + 1, min(start + 20, threads) + 1))
            menu = link("/", start=start + 20) * (start + 20 < threads)
            return framed(request, "Board", "".join(f"<p>{each}</p>" for each in rows), menu)
        shown = range(start, min(start + 10, posts))
        menu = link("/", thread=thread, start=start + 10) * (start + 10 < posts)
        menu += link("/", thread=thread, start=start, sort="newest") + link("/", thread=thread, start=start, print=1)
        menu += "".join(
            link("/", post=thread * 1000 + n) + link("/", action="quote", post=thread * 1000 + n) for n in shown
        )
        texts = [f"<p>{write(f'{thread}/{n}')}</p>" for n in shown]
        return framed(request, f"Thread {thread}", "".join(texts[:: -1 if "sort" in query else 1]), menu)

    return reply


def wiki(articles):
    """Titles and actions in one query. Every third article is a stub of a few words."""
    titles = [f"{NOUNS[n % 35]}{NOUNS[n // 35]}" for n in range(articles)]

    def reply(request):
        title, action = request.query.get("title", titles[0]), request.query.get("action", "view")
        if request.path not in ("/", "/index.php") or title not in titles:
            return MISSING
        at = titles.index(title)
        menu = "".join(link("/index.php", title=each, action="view") for each in titles[2 * at + 1 : 2 * at + 3])
        menu += "".join(link("/index.php", title=title, action=each) for each in ("edit", "info", "source"))
        text = {"edit": "You may not edit this page.", "info": f"The page {title} has no watchers."}.get(action)
        return framed(request, title, f"<p>{text or (prose(title) if at % 3 else 'A stub.')}</p>", menu)

    reply.titles = titles
    return reply


def blog(posts, address="/?p={}"):
    """The home page, its further pages and the tags' pages repeat the posts in full."""

    def post(n):
        return f"<h2>{link(address.format(n), f'Notes on the {NOUNS[n]}')}</h2><p>{prose(n)}</p>"

    def reply(request):
        path, tags = request.raw_path, "".join(link(f"/tag/{each}/") for each in NOUNS[:3])
        for n in range(posts):
            if path == address.format(n):
                return framed(request, f"Notes on the {NOUNS[n]}", f"<p>{prose(n)}</p>", tags)
        for at, tag in enumerate(NOUNS[:3]):
            if path == f"/tag/{tag}/":
                return framed(request, f"Posts tagged {tag}", "".join(map(post, range(at, posts, 3))), tags)
        for start in range(0, posts, 5):
            if path == (f"/page/{start // 5 + 1}/" if start else "/"):
                older = link(f"/page/{start // 5 + 2}/") * (start + 5 < posts)
                return framed(request, "Blog", "".join(map(post, range(start, min(start + 5, posts)))), older + tags)
        return MISSING

    return reply

"""The tutorial's commands print what it says that they do."""

import re
import shlex

from tests.support import ROOT
from tests.support.commands import QuickShell
from tests.support.sites import Reply, text

MENU = "".join(f'<a href="{path}">menu</a>' for path in ("/", "/guide/", "/tags/", "/private/", "/pricing.html"))
GUIDE = ", ".join(f'<a href="{name}.html">{name}</a>' for name in ("install", "keys", "backups", "old"))
KEYS = """<p>Each service has one active key.</p><h2 id="rotating">Rotating a key</h2>
<p>Run <code>keyring rotate</code>. The old key stays valid for <strong>{} hours</strong>.</p>
<div class="feedback">Was this page helpful?</div>"""


def page(title, body):
    main = f"<main><h1>{title}</h1>{body}</main>"
    return Reply(f'<html lang="en"><title>{title}</title><nav>{MENU}</nav>{main}<footer>Keyring</footer>')


def comparable(output):
    """Without what depends on timing."""
    return sorted(re.sub(r"after [\d.]+ s|(?<=such as )\S+|(?<=why )\S+", "", output).split("\n"))


def test_the_tutorial(serve, tmp_path):
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private/"),
            "/": page("Keyring", "<p>Keyring stores what your services sign with.</p>"),
            "/guide/": page("Guide", f"<p>This guide has four parts, to be read in order: {GUIDE}.</p>"),
            "/guide/install.html": page("Installing", "<p>Download the program, and put it on your path.</p>"),
            "/guide/keys.html": page("Keys", KEYS.format(24)),
            "/guide/backups.html": page("Backups", "<p>Copy the folder to another machine each night.</p>"),
            "/tags/": page("Tags", '<p>There is one tag so far: <a href="a.html">security</a>.</p>'),
            "/tags/a.html": page("Security", "<p>These are the pages about security.</p>"),
        }
    )
    host = site.url.removeprefix("http://")
    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8")
    tutorial = tutorial.replace("https://docs.example.com", site.url).replace("docs.example.com", host)
    steps = re.findall(r"^\$ asynccrawl (.*?)\n(.*?)(?=^\$ |^```)", tutorial, re.M | re.S)
    assert len(steps) > 5
    for command, shown in steps:
        if command.startswith("crawl --"):
            site.routes["/guide/keys.html"] = page("Keys", KEYS.format(48))
            del site.routes["/guide/backups.html"]
        done = QuickShell(tmp_path).run(*shlex.split(command))
        printed = "".join(line for line in done.stderr.splitlines(keepends=True) if " queued" not in line)
        assert comparable((done.stdout + printed).strip()) == comparable(shown.strip()), command
    assert len(list(tmp_path.glob("pages/**/*.md"))) == 4

"""Crawling each service that has a connector. The servers are imitations: the tests' own, and one of WordPress."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import asynccrawl
from asynccrawl import Crawler, config
from benchmarks import measure
from benchmarks.features.inputs import Inputs, html, remembering, section, toml
from benchmarks.features.interfaces import Case, run
from benchmarks.features.sources import crawl, keep, replay
from tests.sources.connectors import test_confluence, test_salesforce, test_zendesk
from tests.sources.connectors.fakes import Fake, answer
from tests.support.sites import Site

Serve = Callable[..., Site]


class Blog(Fake):
    def __init__(self, serve: Serve, bodies: list[str]) -> None:
        super().__init__(serve)
        dates = dict.fromkeys(("date_gmt", "modified_gmt"), "2024-05-01T12:00:00")
        self.posts = [
            {"id": n, "link": f"{self.url}/?p={n}", "status": "publish", **dates}
            | {"title": {"rendered": f"Post {n}"}, "content": {"rendered": body}}
            for n, body in enumerate(bodies, 1)
        ]

    def refusal(self, request: Any) -> None:
        return None

    async def on_posts(self, request: Any) -> Any:
        """GET /"""
        posts = self.posts if request.query["rest_route"] == "/wp/v2/posts" else []
        start = int(request.query.get("offset", 0))
        return answer(posts[start : start + int(request.query["per_page"])], **{"X-WP-Total": str(len(posts))})


class Org(test_salesforce.Org):
    def batch(self, records: list[Any]) -> dict[str, Any]:
        return {"done": True, "records": records}


def connectors(inputs: Inputs, servers: ExitStack) -> Iterator[Case]:
    def serve(*routes: Any) -> Site:
        return servers.enter_context(closing(Site(*routes)))

    bodies = [html(section(number)) for number in range(inputs.pages)]
    case = partial(_case, inputs, bodies)
    yield case("WordPress", blog := Blog(serve, bodies), url=blog.url)

    wiki = test_confluence.DataCenter(serve)
    wiki.pages = {str(n): {"space": "ENG", "version": 1, "text": body} for n, body in enumerate(bodies)}
    wiki.files = {}
    yield case("Confluence", wiki, url=f"{wiki.url}/wiki", **wiki.login)

    centre = test_zendesk.HelpCenter(serve)
    centre.articles = {n: centre.articles[1] | {"id": n, "body": body} for n, body in enumerate(bodies, 10)}
    yield case("Zendesk", centre, url=centre.url, locales=["en-us"], **test_zendesk.CLIENT)

    org = Org(serve)
    org.articles = [test_salesforce.article(n, Answer__c=body) for n, body in enumerate(bodies, 10**6)]
    yield case("Salesforce", org, url=org.url, **test_salesforce.CLIENT)


def _case(inputs: Inputs, bodies: list[str], name: str, service: Fake, **settings: Any) -> Case:
    """A first crawl, which is not timed, shows which requests the floor must make."""
    table = toml("sources.service", {"type": name.lower(), **settings})
    (folder := inputs.folder / name).mkdir()
    (folder / "asynccrawl.toml").write_text(table)
    service.site.otherwise = remembering(service.site.otherwise)
    run([measure.ASYNCCRAWL, "crawl"], folder)
    requests = [
        (service.url + hit.path, hit.headers)
        for hit in service.site.log
        if "token" not in hit.path and hit.status == 200
    ]

    async def floor() -> None:
        await replay(requests, json.loads)
        keep(Path("bare.db"), (asynccrawl.extract(f"<main>{body}</main>", "text/html").text for body in bodies))

    async def library(crawler: Crawler) -> None:
        await crawl(config.load().sources["service"], len(bodies), crawler)

    console = "crawl", {"source": "service"}
    return Case(name, "its requests, and extract()", floor, library, ["crawl"], console=console, config=table)

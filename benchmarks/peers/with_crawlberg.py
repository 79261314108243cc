"""crawlberg, tuned for speed and for main content. Argument: URL. Prints a JSON line for each text."""

import asyncio
import json
import sys

import crawlberg

from benchmarks.peers.scope import IN_FLIGHT

CONFIG = crawlberg.CrawlConfig(
    rate_limit_ms=0,
    max_concurrent=IN_FLIGHT,
    max_depth=100,
    max_pages=1_000_000,
    stay_on_domain=True,
    browser=crawlberg.BrowserConfig(mode="never"),
    ssrf=crawlberg.SsrfPolicy(deny_private=False),
    content=crawlberg.ContentConfig(preprocessing_preset="aggressive"),
    danger_accept_invalid_certs=True,  # it has no setting for another authority
)


async def crawl(url: str) -> None:
    for page in (await crawlberg.crawl(crawlberg.create_engine(CONFIG), url)).pages:
        if (markdown := page.markdown) and markdown.content:
            print(json.dumps({"url": page.url, "text": markdown.content}))


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1]))

"""Crawl4AI's deep crawl to Markdown. Arguments: URL, and Chromium's path, if any. Prints a JSON line for each text."""

import asyncio
import json
import os
import sys
import tempfile
from functools import partialmethod
from urllib.parse import urljoin

from benchmarks.peers.scope import IN_FLIGHT, refuse_other_hosts


async def crawl(start: str, chromium: str | None = None) -> None:
    # Imported late, because it reads its environment as it loads.
    from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig
    from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
    from crawl4ai.deep_crawling import BFSDeepCrawlStrategy, FilterChain, URLFilter
    from playwright.async_api import BrowserType

    site = urljoin(start, "/")

    class OnSite(URLFilter):
        """Its own test for an external link ignores the port."""

        def apply(self, url: str) -> bool:
            return url.startswith(site)

    config = CrawlerRunConfig(
        deep_crawl_strategy=BFSDeepCrawlStrategy(max_depth=1000, filter_chain=FilterChain([OnSite()])),
        cache_mode=CacheMode.BYPASS,
        semaphore_count=IN_FLIGHT,
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )
    strategy = None if chromium else AsyncHTTPCrawlerStrategy(max_connections=IN_FLIGHT)
    BrowserType.launch = partialmethod(BrowserType.launch, executable_path=chromium)  # it has no setting for that
    browser = BrowserConfig(verbose=False, extra_args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
    async with AsyncWebCrawler(crawler_strategy=strategy, config=browser) as crawler:
        async for result in await crawler.arun(start, config=config):
            if result.success and result.markdown:
                print(json.dumps({"url": result.url, "text": str(result.markdown)}))


if __name__ == "__main__":
    refuse_other_hosts()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CRAWL4_AI_BASE_DIRECTORY=home, LITELLM_LOCAL_MODEL_COST_MAP="True", HF_HUB_OFFLINE="1")
        asyncio.run(crawl(*sys.argv[1:]))

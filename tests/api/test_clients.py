"""Firecrawl's real clients against the real command. .ci/setup/clients.sh installs them."""

import json
import os
import subprocess
import time
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from tests.support import require
from tests.support.commands import Shell
from tests.support.sites import Reply, hub, page, prose

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CLIENTS = Path(os.environ.get("ASYNCCRAWL_TEST_CLIENTS") or CACHE / "asynccrawl/clients")
QUIET = {"LANGSMITH_TRACING": "false", "FIRECRAWL_NO_TELEMETRY": "1", "DO_NOT_TRACK": "1"}

SDK = """
import asyncio, firecrawl
from firecrawl.v2.types import ScrapeOptions

client = firecrawl.Firecrawl(api_url=API, api_key=KEY)
one = client.scrape(SITE + "/p1", formats=["markdown", "html", "rawHtml", "links"])
assert one.metadata.status_code == 200 and "<h1>" in one.html and "<nav>" in one.raw_html and not one.warning
out["scrape"] = one.markdown
job = client.crawl(SITE, poll_interval=1, scrape_options=ScrapeOptions(formats=["markdown", "rawHtml"]))
out["crawl"] = [each.metadata.source_url for each in job.data]
assert [each.url for each in client.get_crawl_errors(job.id).errors] == [SITE + "/missing"]
assert client.get_crawl_status(job.id, firecrawl.v2.types.PaginationConfig(auto_paginate=False)).next
out["map"] = [each.url for each in client.map(SITE).links]
assert client.batch_scrape([SITE + "/p0", SITE + "/p1"], poll_interval=1).completed == 2
assert client.cancel_crawl(client.start_crawl(SITE + "/slow").id)
assert client.get_credit_usage().remaining_credits > 0
assert asyncio.run(firecrawl.AsyncFirecrawl(api_url=API, api_key=KEY).scrape(SITE + "/p1")).markdown == one.markdown
try:
    client.scrape(SITE, formats=["screenshot"])
    raise SystemExit("a screenshot was not refused")
except firecrawl.v2.utils.error_handler.BadRequestError as error:
    assert "not supported" in str(error)
"""
LANGCHAIN = """
from langchain_firecrawl import FirecrawlLoader

def load(mode, url):
    return FirecrawlLoader(url, api_url=API, api_key=KEY, mode=mode).load()

out["scrape"] = load("scrape", SITE + "/p1")[0].page_content
out["crawl"] = [each.metadata["source_url"] for each in load("crawl", SITE)]
out["map"] = [each.page_content for each in load("map", SITE)]
"""
LLAMA_INDEX = """
from llama_index.readers.web import FireCrawlWebReader

def load(mode, url):
    return FireCrawlWebReader(api_url=API, api_key=KEY, mode=mode).load_data(url=url)

out["scrape"] = load("scrape", SITE + "/p1")[0].text
out["crawl"] = [each.metadata["source_url"] for each in load("crawl", SITE)]
out["map"] = [each.metadata["url"] for each in load("map", SITE)]
"""
JAVASCRIPT = """
import assert from "node:assert";
import Firecrawl from "@mendable/firecrawl-js";

const [API, KEY, SITE] = process.argv.slice(1);
const client = new Firecrawl({ apiUrl: API, apiKey: KEY });
const job = await client.crawl(SITE, { pollInterval: 1, scrapeOptions: { formats: ["markdown", "rawHtml"] } });
assert.equal((await client.getCrawlErrors(job.id)).errors.length, 1);
assert.equal((await client.batchScrape([SITE + "/p0", SITE + "/p1"], { pollInterval: 1 })).data.length, 2);
assert(await client.cancelCrawl((await client.startCrawl(SITE + "/slow")).id));
assert((await client.getCreditUsage()).remainingCredits > 0);
await assert.rejects(client.scrape(SITE, { formats: ["screenshot"] }), /not supported/);
console.log(JSON.stringify({
  scrape: (await client.scrape(SITE + "/p1")).markdown,
  crawl: job.data.map((each) => each.metadata.sourceURL),
  map: (await client.map(SITE)).links.map((each) => each.url),
}));
"""


def python(program):
    frame = "import json, sys; API, KEY, SITE = sys.argv[1:]; out = {{}}\n{}\nprint(json.dumps(out))"
    return [CLIENTS / "bin/python", "-I", "-c", frame.format(program)]


COMMANDS = {
    "firecrawl-py": python(SDK),
    "langchain": python(LANGCHAIN),
    "llama-index": python(LLAMA_INDEX),
    "firecrawl-js": ["node", "--input-type=module", "-e", JAVASCRIPT],
}


@pytest.fixture
def start(tmp_path):
    """Starts the command, and returns its process and URL."""
    processes = []

    def start(*flags, **env):
        processes.append(process := Shell(tmp_path, **env).start("api", "--port", 0, "--allow-private", *flags))
        return process, process.stdout.readline().split()[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("client", COMMANDS)
def test_a_client_works_unmodified(client, start, serve):
    require((CLIENTS / "node_modules").exists(), "Firecrawl's clients are missing: run .ci/setup/clients.sh")
    paths = [f"/p{number}" for number in range(4)]
    filler = f"<!--{'x' * 4_000_000}-->"  # so that a crawl's rawHtml takes two pages
    site = serve({"/": page("home", *paths, "/missing"), "/slow": Reply(delay=600)})
    site.routes |= {path: page(path, body=filler) for path in paths}
    server, url = start()
    key = server.stdout.readline().split()[-1]
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")} | QUIET
    done = subprocess.run([*COMMANDS[client], url, key, site.url], cwd=CLIENTS, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    out = json.loads(done.stdout)
    assert out["scrape"].strip() == f"# /p1\n\n{prose('/p1')}"
    assert sorted(out["crawl"]) == sorted(out["map"]) == [site.url + path for path in ("/", *paths)]


def test_a_job_survives_a_kill_and_leaves_the_users_database_alone(start, serve, tmp_path):
    def call(path, body=None):
        request = Request(url + path, body and json.dumps(body).encode(), {"Authorization": "Bearer a lasting key"})
        with urlopen(request) as response:
            return json.load(response)

    def until(condition):
        for _ in range(1200):
            if condition(status := call(job)):
                return status
            time.sleep(0.1)
        pytest.fail(f"the job is still {status}")

    site = serve(hub(40) | {"/p39": Reply(delay=600)})
    server, url = start("--key", "env:KEY", KEY="a lasting key")
    job = "/v2/crawl/" + call("/v2/crawl", {"url": site.url})["id"]
    until(lambda status: status["completed"] > 0)
    server.kill()
    assert "a lasting key" not in "".join(server.communicate())
    site.routes["/p39"] = page("/p39")
    server, url = start("--key", "a lasting key")
    status = until(lambda status: status["status"] != "scraping")
    assert sorted(each["metadata"]["url"] for each in status["data"]) == sorted(site.url + each for each in site.routes)
    assert [each.name for each in tmp_path.iterdir()] == ["crawl.db-api"]
    server.terminate()
    assert "Traceback" not in server.communicate()[1]

import subprocess
import sys

import asynccrawl
from tests.support.sites import hub

HEAVY = {
    "distributed",
    "faster_whisper",
    "numpy",
    "onnxruntime",
    "playwright",
    "pypdfium2",
    "sqlalchemy",
    "trafilatura",
}


def test_every_public_name_is_there():
    assert all(getattr(asynccrawl, name) for name in asynccrawl.__all__)
    assert {"crawl", "extract", "Crawler", "Website", "CustomSource", "Node", "Listing", "Content"} < {
        *asynccrawl.__all__
    }


def test_a_plain_crawl_imports_no_extra_and_installs_no_handler(serve):
    program = f"""
import asyncio, logging, signal, sys, asynccrawl

async def main():
    before = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
    async with asynccrawl.crawl({serve(hub(3)).url!r}) as run:
        assert (await run.wait()).added == 4
        assert before == (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM))

asyncio.run(main())
assert not logging.getLogger().handlers
print(*sys.modules)
"""
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not HEAVY.intersection(modules)


def test_the_process_that_coordinates_does_not_import_the_parser(serve, tmp_path):
    words = ["crawl", serve(hub(3)).url, "--db", str(tmp_path / "crawl.db"), "-q"]
    program = f"import sys, asynccrawl.cli; assert asynccrawl.cli.main({words!r}) == 0; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "asynccrawl.crawler" in modules
    assert "selectolax" not in modules

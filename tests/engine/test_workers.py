import asyncio
import os
import random
import signal
import time
import warnings

import pytest

import asynccrawl
from asynccrawl import NodeError
from asynccrawl.engine.workers import Workers
from tests.support.sites import Reply, hub


@pytest.fixture
async def workers():
    workers = Workers(1)
    assert await workers.run(len, bytes(3_000_000), deadline=30) == 3_000_000  # too large to be spared a process
    yield workers
    await workers.close()


async def outcomes(*jobs):
    results = await asyncio.gather(*jobs, return_exceptions=True)
    return [each.reason if isinstance(each, NodeError) else each for each in results]


async def test_a_job_past_its_deadline_costs_no_other(workers):
    jobs = workers.run(time.sleep, 600, deadline=0.3), workers.run(abs, -1, deadline=30)
    assert await outcomes(*jobs) == ["timeout", 1]


async def test_a_job_that_raises_or_kills_its_worker_costs_no_other(workers):
    jobs = workers.run(os._exit, 9, deadline=30), workers.run(int, "x", deadline=30), workers.run(abs, -1, deadline=30)
    assert await outcomes(*jobs) == ["unreadable", "unreadable", 1]


async def test_a_job_survives_its_worker_being_killed(workers):
    pid = await workers.run(os.getpid, deadline=30)
    job = asyncio.create_task(workers.run(time.sleep, 0.3, deadline=30))
    await asyncio.sleep(0.1)
    os.kill(pid, signal.SIGKILL)
    assert await job is None
    assert await workers.run(os.getpid, deadline=30) not in (pid, os.getpid())


async def test_a_warning_stays_off_the_terminal(capfd):
    workers = Workers(1)
    await workers.run(warnings.warn, "an odd file " * 1000, deadline=30)  # too large to be spared a process
    await workers.close()
    assert capfd.readouterr().err == ""


async def test_printing_does_not_corrupt_the_answers(workers):
    assert await outcomes(workers.run(os.write, 1, b"\n", deadline=30), workers.run(abs, -1, deadline=30)) == [1, 1]


async def test_jobs_of_any_size_get_their_own_answers(workers):
    sizes = [2**power + offset for power in range(22) for offset in (-1, 0, 1)]
    random.Random(0).shuffle(sizes)
    assert await outcomes(*(workers.run(len, bytes(size), deadline=30) for size in sizes)) == sizes


async def test_no_job_is_queued_behind_a_long_one():
    workers = Workers(2)
    long = asyncio.create_task(workers.run(time.sleep, 600, deadline=3600))
    await asyncio.sleep(0)
    try:
        assert await outcomes(*(workers.run(len, bytes(400_000), deadline=30) for _ in range(9))) == [400_000] * 9
    finally:
        long.cancel()
        await workers.close()


async def test_an_applications_workers_give_way_to_it_and_escape_its_ctrl_c():
    async with asynccrawl.Crawler(workers=1) as crawler:
        pid = await crawler.runner.run(os.getpid, deadline=3600)
        assert os.getpriority(os.PRIO_PROCESS, pid) == min(os.nice(0) + 7, 19)
        assert os.getpgid(pid) != os.getpgid(0)


async def test_a_page_of_100000_nested_elements_fails_alone(serve, trial):
    site = serve(hub(2) | {"/p0": Reply("<div>" * 100_000 + "deep")})
    async with asynccrawl.crawl(asynccrawl.Website(site.url, extraction_timeout=10), db=trial.db) as run:
        report = await run.wait()
    assert (report.status, report.added, report.failed) == ("complete", 2, 1)
    assert "nest" in report.failures[0].detail


async def test_jobs_do_not_wait_for_a_worker_that_is_still_importing(tmp_path, monkeypatch):
    (tmp_path / "endless_import.py").write_text("import time; time.sleep(600)")
    monkeypatch.syspath_prepend(tmp_path)
    workers = Workers(2)
    try:
        first = await workers.run(os.getpid, deadline=600)  # too long to be spared a process
        await workers.start("endless_import")
        assert await asyncio.gather(*(workers.run(os.getpid, deadline=60) for _ in range(10))) == [first] * 10
    finally:
        await workers.close()

"""Failing each request of a connector's run in turn."""

import os
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from asynccrawl import NodeError, Reason
from asynccrawl.net.response import Response
from asynccrawl.net.transport import Transport
from tests.support.crawls import Trial

SEEDS = range(int(os.environ.get("ASYNCCRAWL_SEEDS", 1)))


class Faults:
    """Counts calls by name, and picks out the one that is to fail."""

    def __init__(self, kinds):
        self.kinds = kinds
        self.arm(None, None)

    def arm(self, call, kind):
        self.calls, self._target, self._kind = Counter(), call, kind

    def at(self, name):
        self.calls[name] += 1
        return self._kind if (name, self.calls[name]) == self._target else None


def http_faults(monkeypatch):
    """They are made beneath the client, so that a real server can have them and a timeout takes no time."""
    faults, send = Faults([403, 429, 500, "timeout"]), Transport.send

    async def faulty(self, request, *args):
        fault = faults.at((request.url, "Authorization" in request.headers))
        if fault == "timeout":
            raise NodeError(Reason.TIMEOUT, "no answer in time")
        return Response(request.url, fault, {}, b"{}") if fault else await send(self, request, *args)

    monkeypatch.setattr(Transport, "send", faulty)
    return faults


async def check_every_fault(source, faults, edit, rng):
    """Fail each call of a first crawl in one way, and then each call of a refresh after `edit` in every way."""
    # In memory where possible, since hundreds of runs would otherwise wait for the disk.
    with TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        first, refresh = Path(folder, "first"), Path(folder, "refresh")
        await _check_run(first, None, source, faults, lambda: [rng.choice(faults.kinds)])
        edit()
        await _check_run(refresh, first / "clean.db", source, faults, lambda: faults.kinds)


async def _check_run(folder, start, source, faults, kinds):
    def begin(name):
        if start:
            shutil.copy(start, folder / name)
        return Trial(folder / name)

    async def crawl(trial, call=None, kind=None):
        faults.arm(call, kind)
        async with trial.crawler() as crawler:
            async with crawler.crawl(source, allow_mass_delete=True) as run:
                report = await run.wait()
            return report, {each.id: each.document async for each in crawler.changes_since(0) if each.document}

    folder.mkdir()
    before = {each.id: each.document for each in await Trial(start).changes()} if start else {}
    report, clean = await crawl(begin("clean.db"))
    assert (report.status, report.failed, report.warnings) == ("complete", 0, ())
    assert clean != before
    calls = [(name, n + 1) for name, count in faults.calls.items() for n in range(count)]
    assert calls
    recovered_from = None
    for number, (call, kind) in enumerate((call, kind) for call in calls for kind in kinds()):
        report, found = await crawl(trial := begin(f"{number}.db"), call, kind)
        where = f"{kind} at {call}"
        assert found.keys() >= before.keys() & clean.keys(), where
        for key, document in found.items():
            truths = [each[key] for each in (before, clean) if key in each and each[key].text == document.text]
            for reader in _readers(document, before.get(key), clean.get(key)):
                is_admitted = document.permissions.admits(reader)
                assert not is_admitted or any(each.permissions.admits(reader) for each in truths), (where, key)
            assert before.get(key) != clean.get(key) or document == clean[key], (where, key)
        if found != clean:
            assert report.status == "failed" or report.failed or report.warnings, where
        if (aftermath := (call, report.status, report.failed, found)) != recovered_from:  # most kinds end alike
            assert (await crawl(trial))[1] == clean, where
        recovered_from = aftermath


def _readers(*documents):
    """Every combination of the identities that the documents name."""
    names = {name for each in documents if each for part in each.permissions.sets for name in part.allow}
    readers = [[]]
    for name in names:
        readers += [[*reader, name] for reader in readers]
    return readers

import asyncio
import random
from contextlib import suppress

import pytest

from asynccrawl import Permissions, RetryLater, Secret, StoreError, UsageError
from asynccrawl.sinks.delivery import push
from asynccrawl.store import changes
from tests.sinks.library import counts

STAFF = Permissions.only(["staff"])


class Killed(BaseException):
    pass


class Memory:
    """Rejects documents titled in `picky`, and calls `before` ahead of each single write."""

    def __init__(self, **attributes):
        self.documents, self.vectors, self.batches, self.picky = {}, {}, [], set()
        self.before = lambda: None
        vars(self).update(attributes)

    async def send(self, batch):
        self.batches.append(batch)
        for document_id in batch.deleted:
            self.before()
            self.documents.pop(document_id, None)
            self.vectors.pop(document_id, None)
        for each in batch.documents:
            self.before()
            if each.title not in self.picky:
                self.documents[each.id] = each
                self.vectors[each.id] = [list(batch.vectors.get((each.id, part.id), ())) for part in each.paragraphs]
        self.before()
        return {each.id: "not to my taste" for each in batch.documents if each.title in self.picky}

    def titles(self):
        return {each.title for each in self.documents.values()}


def raising(error, times=10**9, after=0):
    calls = iter(range(10**9))

    def before():
        if after <= next(calls) < after + times:
            raise error

    return before


async def test_only_what_changed_is_sent(library):
    sink = Memory()
    for key in "abc":
        library.put(key, f"One {key}.", f"Two {key}.")
    assert counts(await library.push(sink)) == (3, 0)
    assert counts(await library.push(sink)) == (0, 0)
    library.put("a", "One a.", "Two, edited.")
    library.drop("b")
    assert counts(await library.push(sink)) == (1, 1)
    assert len(sink.batches) == 2
    assert sink.documents == await library.documents()


async def test_each_sink_has_a_cursor_that_moves_on_acknowledgement_only(library, small_batches):
    for number in range(10):
        library.put(f"d{number}")
    await library.push(Memory(), "up")
    report = await library.push(Memory(before=raising(OSError("down"), after=5)), "down")
    assert (report.status, report.sent, report.rejected, report.error) == ("failed", 4, (), "OSError: down")
    async with library.trial.crawler() as crawler:
        assert [await crawler.store.read(changes.cursor_of, f"sink:{name}") for name in ("up", "down")] == [10, 4]


@pytest.mark.parametrize("error", [ConnectionError(), RetryLater(0.01)])
async def test_a_short_outage_is_waited_out(library, error):
    library.put("a")
    assert counts(await library.push(Memory(before=raising(error, times=4)))) == (1, 0)


async def test_a_very_long_pause_is_left_to_the_next_push(library):
    library.put("a")
    report = await library.push(Memory(before=raising(RetryLater(86_400, "come back tomorrow"))))
    assert report.error == "come back tomorrow"


async def test_a_rejection_is_reported_blocks_nothing_and_is_retried(library, small_batches):
    sink = Memory(picky={"d1"})
    for number in range(10):
        library.put(f"d{number}")
    for sent in (9, 0):
        report = await library.push(sink)
        assert (report.status, report.sent) == ("failed", sent)
        assert [(each.url, each.reason) for each in report.rejected] == [("https://example.com/d1", "not to my taste")]
    sink.picky.clear()
    report = await library.push(sink)
    assert (report.status, report.sent, report.rejected) == ("complete", 1, ())


async def test_a_rejected_document_that_is_deleted_is_forgotten(library):
    sink = Memory(picky={"a"})
    library.put("a")
    await library.push(sink)
    library.drop("a")
    assert (await library.push(sink)).status == "complete"


async def test_a_rejected_document_leaves_no_copy_with_wider_permissions(library):
    sink = Memory(enforces_permissions=True)
    library.put("a")
    library.put("b")
    await library.push(sink)
    sink.picky = {"a", "b"}
    library.put("a", permissions=STAFF)
    library.put("b", "Edited.")
    assert len((await library.push(sink)).rejected) == 2
    assert sink.titles() == {"b"}


async def test_a_rejected_edit_leaves_a_copy_whose_readers_are_the_same(library):
    library.put("a", permissions=STAFF)
    await library.push(sink := Memory(enforces_permissions=True))
    sink.picky = {"a"}
    library.put("a", "Edited.", permissions=STAFF)
    for _ in range(2):
        assert (await library.push(sink)).rejected
        assert sink.titles() == {"a"}


class Full(Memory):
    """Once it is full, a batch with a document in it fails whole."""

    is_full = False

    async def send(self, batch):
        if self.is_full and batch.documents:
            raise OSError("no room")
        return await super().send(batch)


@pytest.mark.parametrize("enforces", [False, True])
async def test_deletions_and_restrictions_overtake_what_fails(library, small_batches, enforces):
    sink = Full(enforces_permissions=enforces)
    for key in ("edited", "goes", "closes"):
        library.put(key)
    library.put("narrows", permissions=Permissions.only(["staff", "guests"]))
    library.put("staff", permissions=STAFF)
    await library.push(sink)
    for key in ("edited", *"abcdefgh"):
        library.put(key, f"New {key}.")
    await library.crawl()
    library.drop("goes")
    library.put("closes", permissions=STAFF)
    library.put("narrows", permissions=STAFF)
    library.put("staff", "Edited.", permissions=STAFF)
    sink.is_full = True
    report = await library.push(sink)
    assert (report.status, report.error, report.deleted) == ("failed", "OSError: no room", 1)
    assert sink.titles() == ({"edited", "staff"} if enforces else {"edited"})
    sink.is_full = False
    await library.push(sink)
    assert sink.documents == await library.documents(enforces)


async def test_a_restriction_is_delivered_though_the_vectors_cannot_be_read(library):
    async def broken(documents):
        raise StoreError("the index is damaged")

    library.put("a", "One.")
    await library.train()
    await library.push(sink := Memory(enforces_permissions=True, takes_vectors=True))
    library.put("a", "One.", permissions=STAFF)
    await library.crawl()
    async with library.trial.crawler() as crawler:
        with pytest.raises(StoreError, match="damaged"):
            await push(crawler.store, "out", sink, vectors=broken)
    assert sink.documents == await library.documents(True)
    await library.push(sink)
    assert list(sink.vectors.values()) == [[library.vector("One.")]]


@pytest.mark.parametrize("seed", range(5))
async def test_after_any_history_a_sink_that_only_deletes_shows_nobody_too_much(library, small_batches, seed):
    rng, sink = random.Random(seed), Full(enforces_permissions=True)
    for _ in range(14):
        for key in rng.sample("abcdef", 3):
            readers = rng.choice([None, STAFF, Permissions.only(["staff", "guests"])])
            library.put(key, f"{key} {rng.randrange(2)}.", permissions=readers)
        library.drop(rng.choice("abcdef"))
        sink.is_full, sink.picky = rng.random() < 0.4, set(rng.sample("abcdef", 1))
        sink.before = raising(Killed(), after=10**6 if sink.is_full else rng.randrange(10))
        with suppress(Killed):
            await library.push(sink, reset=rng.random() < 0.2)
            stored = await library.documents(True)
            for reader in ([], ["guests"], ["staff"]):
                shown = [each.id for each in sink.documents.values() if each.permissions.admits(reader)]
                assert all(stored[each].permissions.admits(reader) for each in shown)


async def test_restricted_documents_are_there_only_while_asked_for(library):
    sink = Memory()
    library.put("open")
    library.put("closed", permissions=STAFF)
    for include, sent, withheld in [(False, 1, 1), (False, 0, 1), (True, 1, 0), (True, 0, 0), (False, 0, 1)]:
        report = await library.push(sink, include_restricted=include)
        assert (report.sent, report.withheld) == (sent, withheld)
        assert sink.titles() == ({"open", "closed"} if include else {"open"})


async def test_a_document_that_turns_restricted_is_removed(library):
    sink = Memory()
    library.put("a")
    await library.push(sink)
    library.put("a", permissions=STAFF)
    assert (await library.push(sink)).withheld == 1
    assert not sink.documents


async def test_vectors_follow_training(library):
    sink = Memory(takes_vectors=True)
    library.put("a", "One.")
    library.put("b", "Two.")
    await library.push(sink)
    await library.train()
    assert counts(await library.push(sink)) == (2, 0)
    library.put("a", "One.", "Three.")
    for sent in (1, 0):
        report = await library.push(sink)
        assert (report.sent, report.unembedded) == (sent, 1)
    await library.train()
    report = await library.push(sink)
    assert (report.sent, report.unembedded) == (1, 0)
    await library.train("other")
    assert counts(await library.push(sink)) == (2, 0)
    assert sorted(sink.vectors.values(), key=len) == [
        [library.vector("Two.")],
        [library.vector("One."), library.vector("Three.")],
    ]


async def test_training_costs_nothing_to_a_sink_without_vectors(library):
    library.put("a")
    await library.push(sink := Memory())
    await library.train()
    assert counts(await library.push(sink)) == (0, 0)


async def test_a_new_target_or_a_reset_is_sent_everything(library):
    library.put("a")
    await library.push(Memory(target="here"))
    assert counts(await library.push(Memory(target="there"))) == (1, 0)
    assert counts(await library.push(Memory(target="there"))) == (0, 0)
    assert counts(await library.push(Memory(target="there"), reset=True)) == (1, 0)


async def test_two_pushes_to_one_sink_are_kept_apart(library):
    library.put("a")
    await library.crawl()
    second = []

    class Slow:
        async def send(self, batch):
            second.append(await push(crawler.store, "out", Memory()))

    async with library.trial.crawler() as crawler:
        assert counts(await push(crawler.store, "out", Slow())) == (1, 0)
    assert second[0].error == "another push to it is running"


async def test_cancelling_acknowledges_nothing(library):
    library.put("a")
    with pytest.raises(asyncio.CancelledError):
        await library.push(Memory(before=raising(asyncio.CancelledError())))
    assert counts(await library.push(Memory())) == (1, 0)


async def test_secrets_reach_neither_the_report_nor_the_store(library):
    secret = Secret("sesame-1234").reveal()
    library.put("a")

    class Telling:
        async def send(self, batch):
            return {batch.documents[0].id: f"bad key {secret}"}

    assert (await library.push(Telling())).rejected[0].reason == "bad key [secret]"
    assert (await library.push(Memory(before=raising(OSError(secret))))).error == "OSError: [secret]"
    assert secret.encode() not in library.trial.db.read_bytes()


async def test_what_is_no_sink_is_refused(library):
    class Counting:
        async def send(self, batch):
            return 1

    library.put("a")
    for sink in (object(), Counting()):
        with pytest.raises(UsageError, match="send"):
            await library.push(sink)


@pytest.mark.parametrize("seed", range(5))
async def test_after_any_history_of_kills_one_push_levels_the_sink(library, small_batches, seed):
    rng, sink = random.Random(seed), Memory(takes_vectors=True)
    for turn in range(14):
        for key in rng.sample("abcdefghij", 3):
            if rng.random() < 0.25:
                library.drop(key)
            else:
                texts = [f"{key}{part} {rng.randrange(3)}." for part in range(rng.randint(1, 3))]
                library.put(key, *texts, permissions=rng.choice([None, STAFF]))
        if rng.random() < 0.3:
            await library.train(rng.choice(["tiny", "other"]))
        sink.before, sink.picky = raising(Killed(), after=rng.randrange(10)), set(rng.sample("abcdefghij", 2))
        with suppress(Killed):
            await library.push(sink, include_restricted=rng.random() < 0.5, reset=rng.random() < 0.15)
        if turn % 3 == 1:
            sink.before, sink.picky, include = lambda: None, set(), rng.random() < 0.5
            if library.model:
                await library.train(library.model[0])
            report = await library.push(sink, include_restricted=include)
            expected = await library.documents(include)
            assert sink.documents == expected
            assert report.withheld == len(await library.documents(True)) - len(expected)
            if library.model:
                wanted = {
                    each.id: [library.vector(part.text) for part in each.paragraphs] for each in expected.values()
                }
                assert sink.vectors == wanted

from dataclasses import replace

import pytest

from asynccrawl import RESTRICTED, Permissions, PermissionSet, UsageError
from asynccrawl.sinks import coveo_source
from asynccrawl.sinks.coveo import CoveoSink
from tests.sinks.coveo import KEY, Coveo
from tests.sinks.library import counts
from tests.support.sites import Reply


@pytest.fixture
def coveo(serve):
    yield (coveo := Coveo(serve))
    assert not coveo.faults


@pytest.fixture
def sink(coveo):
    return CoveoSink(url=coveo.api.url, organization="acme", source="docs", api_key=KEY, provider="Our People")


def failing_batches(reply, *, after=0, times=10**9):
    seen = iter(range(10**9))
    return lambda request: reply if request.path.endswith("/batch") and after <= next(seen) < after + times else None


async def test_items_follow_the_store(library, sink, coveo):
    coveo.plant("theirs://1")
    library.put("a", "One.", metadata={"permissions": [], "data": {"x": 1}})
    library.put("b", url=None)
    assert counts(await library.push(sink)) == (2, 0)
    library.put("a", "Two.", url="https://example.com/moved", metadata={"permissions": [], "data": {"x": 1}})
    library.drop("b")
    assert counts(await library.push(sink)) == (1, 1)
    assert counts(await library.push(sink)) == (0, 0)
    _, item = coveo.items.values()
    assert (item["data"], item["clickableUri"]) == ("Part Two.\n\nTwo.", "https://example.com/moved")
    assert (item["meta_data"], item["permissions"][0]["allowAnonymous"]) == ('{"x":1}', True)
    assert (coveo.statuses, coveo.purges) == (["INCREMENTAL", "IDLE"] * 2, [])


async def test_readers_see_in_coveo_what_they_may_see_in_the_store(library, sink, coveo):
    ann, bob, staff = "wiki:user:ann", "bob@example.com", "wiki:group:staff"
    documents = {
        "open": None,
        "nobody": RESTRICTED,
        "staff": Permissions.only([staff]),
        "staff but bob": Permissions.only([staff], [bob]),
        "both": Permissions.only([ann]).within(Permissions.only([staff])),
        "all but ann": Permissions(True, (PermissionSet(deny=(ann,)),)),
    }
    for key, permissions in documents.items():
        library.put(key, permissions=permissions)
    report = await library.push(replace(sink, members={staff: [ann, bob]}))
    assert (report.sent, report.withheld) == (6, 0)
    assert coveo.identities == {ann: ("USER", []), bob: ("USER", []), staff: ("GROUP", [ann, bob])}
    stored = (await library.documents(restricted=True)).values()
    for reader in ([], [ann], [bob]):
        allowed = {each.title for each in stored if each.permissions.admits([*reader, staff] if reader else [])}
        assert coveo.visible_to(*reader) == allowed
    await library.push(replace(sink, members={staff: [ann]}))
    assert "staff" not in coveo.visible_to(bob)
    await library.push(sink)
    assert "staff" not in coveo.visible_to(ann)


async def test_without_a_provider_restricted_documents_stay_out(library, sink, coveo):
    library.put("a", permissions=Permissions.only(["staff"]))
    assert (await library.push(replace(sink, provider=None))).withheld == 1
    assert not coveo.items


async def test_what_coveo_would_drop_in_silence_is_rejected(library, sink, coveo):
    for key in ("crowded", "blank", "fine"):
        library.put(key)
    await library.push(sink)
    library.put("crowded", permissions=Permissions.only(map(str, range(5001))))
    library.put("blank", permissions=Permissions.only([" "]))
    assert len((await library.push(sink)).rejected) == 2
    assert coveo.titles() == {"fine"}


@pytest.mark.parametrize("skew", [-3600, 0, 3600])
async def test_old_items_go_only_once_a_reset_has_sent_everything(library, sink, coveo, small_batches, skew):
    coveo.skew = skew
    coveo.plant("stray://1")
    for number in range(10):
        library.put(f"d{number}")
    await library.push(sink)
    coveo.skew += 60
    coveo.interfere = failing_batches(Reply(status=500), after=1)
    assert (await library.push(sink, reset=True)).status == "failed"
    assert (coveo.purges, coveo.statuses[-1]) == ([], "IDLE")
    coveo.skew += 60
    coveo.interfere = lambda request: None
    assert counts(await library.push(sink)) == (6, 0)
    await library.push(sink)
    assert (coveo.purges, len(coveo.items)) == ([["stray://1"]], 10)


async def test_throttling_is_waited_out(library, sink, coveo):
    library.put("a")
    coveo.interfere = failing_batches(Reply("TOO_MANY_REQUESTS", 429, {"Retry-After": "0"}), times=2)
    assert counts(await library.push(sink)) == (1, 0)


@pytest.mark.parametrize(("code", "status"), [("DOCUMENT_LIMIT_EXCEEDED", 412), ("TOO_MANY_DOCUMENTS_DAILY", 429)])
async def test_a_quota_stops_the_push_and_rejects_nothing(library, sink, coveo, code, status):
    library.put("a")
    coveo.interfere = failing_batches(Reply(code, status), times=1)
    report = await library.push(sink)
    assert (report.status, report.rejected, code in report.error) == ("failed", (), True)
    assert counts(await library.push(sink)) == (1, 0)


async def test_a_bad_key_rejects_nothing(library, sink):
    library.put("a")
    report = await library.push(replace(sink, api_key="xx-wrong"))
    assert (report.status, report.rejected, "INVALID_TOKEN" in report.error) == ("failed", (), True)


async def test_a_large_batch_takes_several_containers(library, sink, coveo, monkeypatch):
    monkeypatch.setattr(coveo_source, "_USUAL_BYTES", 100)
    for key in "abc":
        library.put(key)
    await library.push(sink)
    assert (coveo.titles(), len(coveo.storage.log)) == (set("abc"), 3)


def test_bad_settings_are_refused(sink):
    for settings in ({"source": ".."}, {"members": {"staff": 5}}, {"members": {"staff": []}, "provider": None}):
        with pytest.raises(UsageError):
            replace(sink, **settings)

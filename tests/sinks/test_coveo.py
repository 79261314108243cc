import random
from dataclasses import replace

import pytest

from asynccrawl import RESTRICTED, Permissions, PermissionSet, UsageError
from asynccrawl.sinks import coveo_source
from asynccrawl.sinks.coveo import CoveoSink
from tests.sinks.coveo import KEY, Coveo
from tests.sinks.library import counts
from tests.support.sites import Reply

ANN, BOB = "wiki:user:ann", "wiki:user:bob"


@pytest.fixture
def coveo(serve):
    yield (coveo := Coveo(serve))
    assert not coveo.faults


@pytest.fixture
def sink(coveo):
    return CoveoSink(url=coveo.api.url, organization="acme", source="docs", api_key=KEY, provider="Our People")


def failing_batches(reply, *, after=0, times=10**9):
    seen = iter(range(10**9))
    return lambda request: (
        reply if request.path.endswith("documents/batch") and after <= next(seen) < after + times else None
    )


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
    assert coveo.statuses == ["INCREMENTAL", "IDLE"] * 2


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


async def test_a_reset_leaves_what_others_pushed(library, sink, coveo):
    coveo.plant("theirs://1")
    library.put("a")
    library.put("b")
    await library.push(sink)
    kept = dict(coveo.items)
    library.drop("b")
    await library.push(sink)
    coveo.items = kept
    assert counts(await library.push(sink, reset=True)) == (1, 1)
    assert coveo.titles() == {"theirs://1", "a"}


@pytest.mark.parametrize(
    ("denied", "cure"),
    [
        ("wiki:group:temps", {"members": {"wiki:group:temps": [BOB]}}),
        ("temps@example.com", {"members": {"temps@example.com": [BOB]}}),
        ("nested", {"members": {"wiki:group:inner": [BOB]}}),
        ("bob", {"types": {"bob": "User"}}),
    ],
)
async def test_a_denial_that_would_not_hold_withholds_the_document(library, sink, coveo, denied, cure):
    members = {"staff": [ANN, BOB], "nested": ["wiki:group:inner"]}
    library.put("a")
    await library.push(sink := replace(sink, members=members))
    library.put("a", permissions=Permissions.only(["staff"], [denied]))
    report = await library.push(sink, include_restricted=True)
    assert (report.status, report.withheld, coveo.items) == ("complete", 1, {})
    assert denied in report.withheld_for[0]
    report = await library.push(replace(sink, **cure | {"members": members | cure.get("members", {})}))
    assert (report.withheld, report.withheld_for) == (0, ())
    assert (coveo.visible_to(ANN), coveo.visible_to(BOB, "bob")) == ({"a"}, set())


async def test_a_group_that_is_no_longer_listed_is_emptied_after_its_denials_are_gone(library, sink, coveo):
    library.put("for temps", permissions=Permissions.only(["temps"]))
    library.put("not for temps", permissions=Permissions.only([BOB], ["temps"]))
    await library.push(replace(sink, members={"temps": [BOB]}))
    seen = set()
    coveo.interfere = lambda request: seen.update(coveo.visible_to(BOB))
    await library.push(sink)
    assert (seen, coveo.visible_to(BOB)) == ({"for temps"}, set())


async def test_identities_go_in_one_batch_and_only_when_they_change(library, sink, coveo):
    staff = [f"wiki:user:{number}" for number in range(500)]
    library.put("a", permissions=Permissions.only(["staff"]))
    calls = []
    for members in (staff, staff, staff[1:]):
        coveo.api.log.clear()
        await library.push(replace(sink, members={"staff": members}))
        calls.append(len(coveo.api.log))
    assert calls == [6, 0, 4]
    assert [coveo.visible_to(each) for each in staff[:2]] == [set(), {"a"}]


async def test_a_user_signs_in_by_email(library, sink, coveo):
    library.put("a", permissions=Permissions.only([ANN]))
    await library.push(replace(sink, emails={ANN: "ann@example.com"}))
    assert coveo.visible_to("ann@example.com") == {"a"}
    await library.push(sink)
    assert coveo.visible_to("ann@example.com") == set()


async def test_a_text_of_over_5_mb_goes_in_a_file_of_its_own(library, sink, coveo):
    library.put("a", "Long. " + "é" * 2_600_000)
    await library.push(sink)
    assert [item["data"] for item in coveo.items.values()] == [
        each.text for each in (await library.documents()).values()
    ]


@pytest.mark.parametrize("broken", ["/files", "documents/batch", "permissions/batch", "/status"])
async def test_readers_are_shut_out_whichever_call_fails(library, sink, coveo, broken):
    for key in ("closes", "goes", "stays"):
        library.put(key)
    await library.push(sink)
    library.put("closes", permissions=Permissions.only([ANN]))
    library.drop("goes")
    coveo.interfere = lambda request: Reply(status=500) if request.path.endswith(broken) else None
    await library.push(replace(sink, retries=0))
    assert coveo.visible_to(BOB) == {"stays"}
    coveo.interfere = lambda request: None
    await library.push(sink)
    assert coveo.visible_to(ANN) == {"closes", "stays"}


@pytest.mark.parametrize("seed", range(3))
async def test_nobody_finds_more_than_the_store_allows(library, sink, coveo, seed):
    rng = random.Random(seed)
    people = [ANN, BOB, "carl", "dee@example.com"]
    groups = {name: rng.sample(people, 2) for name in ("wiki:group:a", "b", "c@example.com")}
    for number in range(40):
        allow, deny = (rng.sample([*people, *groups], rng.randrange(3)) for _ in range(2))
        library.put(f"d{number}", permissions=Permissions(rng.random() < 0.3, Permissions.only(allow, deny).sets))
    await library.push(replace(sink, members=dict(rng.sample(sorted(groups.items()), 2))))
    stored = (await library.documents(restricted=True)).values()
    for person in people:
        reader = [person, *(name for name, members in groups.items() if person in members)]
        assert set() < coveo.visible_to(person) <= {each.title for each in stored if each.permissions.admits(reader)}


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
    for settings in (
        {"source": ".."},
        {"types": {"ann": "Person"}},
        {"members": {"staff": 5}},
        {"members": {"staff": []}, "provider": None},
    ):
        with pytest.raises(UsageError):
            replace(sink, **settings)

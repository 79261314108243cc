import asyncio

import pytest
from msgspec.structs import replace

from asynccrawl import PUBLIC, Permissions
from tests.support.crawls import contents
from tests.support.hierarchies import Tree, stored
from tests.support.sites import page

ANN, BOB = Permissions.only(["ann"]), Permissions.only(["bob"])


class Shout:
    """Drops what is titled "draft"."""

    def __init__(self):
        self.seen = []
        self.fault = None

    async def __call__(self, document):
        self.seen.append(document.title)
        if self.fault:
            return await self.fault(document)
        if document.title == "draft":
            return None
        return document.replace(paragraphs=[each.replace(text=each.text.upper()) for each in document.paragraphs])


async def test_on_a_website(trial, serve):
    site, shout = serve({"/": page("home", "/draft"), "/draft": page("draft", "/a"), "/a": page("a")}), Shout()

    async def measure(document):
        return document.replace(metadata={"loud": document.paragraphs[0].text.isupper()})

    for _ in range(2):
        await trial.crawl(site, transforms=[shout, measure])
    assert {path: each.metadata["loud"] for path, each in (await trial.documents(site)).items()} == {"/": 1, "/a": 1}
    assert (shout.seen, trial.reason("/draft")) == (["home", "draft", "a"], "dropped")

    site.routes["/a"] = page("a", body="<p>One more sentence has been added to the page.</p>")
    assert (await trial.crawl(site, transforms=[shout, measure])).updated == 1
    assert shout.seen[3:] == ["a"]


async def test_a_new_version_or_new_readers_do_not_run_them_again(trial):
    tree, shout = Tree().put("a", text="Words.").put("draft"), Shout()
    for change in ({}, {"version": "2"}, {"permissions": ANN}):
        tree.edit("a", **change)
        await trial.crawl(tree.source(transforms=[shout]))
    (document,) = (await stored(trial)).values()
    assert (document.text, document.permissions, sorted(shout.seen)) == ("WORDS.", ANN, ["a", "draft"])


async def test_dropping_deletes_and_can_be_undone(trial):
    tree = Tree().put("a")
    source = tree.source(transforms=[Shout()])
    await trial.crawl(source)
    tree.edit("a", name="draft")
    assert (await trial.crawl(source)).deleted == 1
    tree.edit("a", name="final")
    assert (await trial.crawl(source)).added == 1


async def test_what_they_redact_or_drop_is_nowhere_in_the_database(trial):
    async def redact(document):
        hidden = [each.replace(text="[redacted]") for each in document.paragraphs]
        return None if document.title == "draft" else document.replace(paragraphs=hidden)

    await trial.crawl(Tree().put("a", text="Pin 4711.").put("draft", text="Pin 4712.").source(transforms=[redact]))
    assert b"[redacted]" in (everything := contents(trial.db))
    assert b"Pin 471" not in everything


async def test_taken_off_and_put_back(trial):
    tree = Tree().put("a", text="Words.")
    for transforms, text in (([Shout()], "WORDS."), ([], "Words."), ([Shout()], "WORDS.")):
        await trial.crawl(tree.source(transforms=transforms))
        assert (await stored(trial))["a"].text == text


async def test_one_that_caps_the_readers_sees_every_change_of_them(trial):
    async def cap(document):
        return document.replace(permissions=document.permissions.within(ANN))

    tree = Tree().put("a", permissions=ANN)
    await trial.crawl(tree.source(transforms=[cap]))
    tree.edit("a", permissions=PUBLIC)
    await trial.crawl(tree.source(transforms=[cap]))
    assert (await stored(trial))["a"].permissions == ANN


async def raising(document):
    raise RuntimeError("no quota")


async def hanging(document):
    await asyncio.sleep(60)


async def text_only(document):
    return document.text


async def malformed(document):
    return document.replace(paragraphs=["text"])


@pytest.mark.parametrize(
    ("fault", "detail"),
    [(raising, "no quota"), (hanging, "did not return"), (text_only, "str, not a Document"), (malformed, "be stored")],
)
async def test_a_fault_keeps_the_old_text_from_new_readers_until_it_passes(trial, fault, detail):
    tree, shout = Tree().put("a", text="Old.", permissions=ANN), Shout()
    source = tree.source(transforms=[shout], deadline=0.5 if fault is hanging else 60)
    await trial.crawl(source)
    tree.edit("a", "New.", permissions=BOB)
    shout.fault = fault
    assert (await trial.crawl(source)).failed == 1
    assert detail in trial.outcome("a")[1]
    kept = (await stored(trial))["a"]
    assert (kept.text, kept.permissions.admits(["ann"]), kept.permissions.admits(["bob"])) == ("OLD.", False, False)

    tree.edit("a", "Old.", permissions=ANN)
    shout.fault = None
    await trial.crawl(source)
    assert (await stored(trial))["a"].permissions == ANN


async def test_a_changed_text_keeps_no_span_of_the_old(trial, serve):
    body = '<p>Write to <a href="mailto:ann@site.test">Ann</a>.</p><h2>Else</h2><p>Read <a href="/">this</a>.</p>'
    site = serve({"/": page("home", body=body)})

    async def redact(document):  # `Paragraph.replace` would drop the spans itself
        edited = [replace(each, text=each.text.replace("Ann", "us")) for each in document.paragraphs]
        return document.replace(paragraphs=edited)

    await trial.crawl(site, transforms=[redact])
    document = (await trial.documents(site))["/"]
    assert [each.spans for each in document.paragraphs if "Write to us." in each.text] == [None]
    assert "ann@" not in str(document.to_dict())
    assert "Read [this](http://" in document.markdown

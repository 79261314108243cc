from asynccrawl import extract
from asynccrawl.extraction.formats import hashed
from asynccrawl.store.records import pack, unpack, without

PAGE = '<p>Your key is hunter2hunter2, so <b>keep it</b> or <a href="/renew?key=hunter2hunter2">renew it</a>.</p>'


def test_a_blanked_secret_leaves_no_span_out_of_step():
    record = pack(extract(PAGE, "text/html", "https://site.test/"))
    assert "**keep it** or [renew it](https://site.test/renew?key=hunter2hunter2)" in unpack(record.body).markdown
    assert without(record, ["another"]) is record

    (paragraph,) = unpack(without(record, ["hunter2hunter2"]).body).paragraphs
    assert (paragraph.text, paragraph.spans) == ("Your key is [secret], so keep it or renew it.", None)


def test_a_stored_hash_is_of_what_is_stored():
    document = extract(PAGE, "text/html", "https://site.test/")
    record = pack(document.replace(content_hash="stale"))
    assert unpack(record.body) == document
    blanked = unpack(without(record, ["hunter2hunter2"]).body)
    assert blanked.content_hash == hashed(blanked).content_hash != document.content_hash

from asynccrawl import extract
from asynccrawl.store.records import pack, unpack, without

PAGE = '<p>Your key is hunter2hunter2, so <b>keep it</b> or <a href="/renew?key=hunter2hunter2">renew it</a>.</p>'


def test_a_blanked_secret_leaves_no_span_out_of_step():
    record = pack(extract(PAGE, "text/html", "https://site.test/"))
    assert "**keep it** or [renew it](https://site.test/renew?key=hunter2hunter2)" in unpack(record.body).markdown
    assert without(record, ["another"]) is record

    (paragraph,) = unpack(without(record, ["hunter2hunter2"]).body).paragraphs
    assert (paragraph.text, paragraph.spans) == ("Your key is [secret], so keep it or renew it.", None)

import sys

import pytest

from asynccrawl import Extraction, Transcription, UsageError
from asynccrawl.sources.website.media import recordings
from tests.support.sites import Reply, page, redirect
from tests.support.speech import MODEL, require_whisper, spoken

TRACK = "WEBVTT\n\n00:05.000 --> 00:07.000\n{}\n"
PLAYER = """<figure><video><source src="/talk.webm"><source src="/talk.mp4">
    <track kind="chapters" src="/chapters.vtt"><track kind="captions" srclang="de" src="/talk.vtt"></video>
    <figcaption>The talk</figcaption></figure>"""


def video(body=b"\0" * 5000, **reply):
    return Reply(body, content_type="video/mp4", **reply)


def listening(**options):
    return {"media": True, "transcription": Transcription(model=MODEL, **options)}


@pytest.fixture
def captioned(serve):
    return serve({"/": page("home", body=PLAYER), "/talk.webm": video(), "/talk.vtt": Reply(TRACK.format("Hallo."))})


@pytest.fixture
def heard(monkeypatch):
    """The URLs that were given to the real transcriber."""
    require_whisper()
    urls, from_sound = [], recordings.from_sound
    monkeypatch.setattr(recordings, "from_sound", lambda *job: urls.append(job[-1].url) or from_sound(*job))
    return urls


async def test_recordings_are_left_alone_by_default(captioned, trial):
    await trial.crawl(captioned)
    assert not [path for path in captioned.requested() if "talk" in path]
    assert trial.outcome("/talk.webm") == ("unsupported_type", "video and audio are off")


async def test_captions_are_used_kept_current_and_outlive_narrower_settings(captioned, trial):
    await trial.crawl(captioned, media=True)
    talk = (await trial.documents(captioned))["/talk.webm"]
    assert (talk.title, talk.language, talk.text, talk.paragraphs[0].start) == ("The talk", "de", "Hallo.", 5)
    assert trial.reason("/talk.mp4") == "not_followed"

    captioned.routes["/talk.vtt"] = Reply(TRACK.format("Guten Tag."))
    assert (await trial.crawl(captioned, media=True)).updated == 1
    captioned.routes["/talk.vtt"] = Reply(status=500)
    assert (await trial.crawl(captioned, media=True)).failed == 1
    await trial.crawl(captioned)
    assert (await trial.documents(captioned))["/talk.webm"].text == "Guten Tag."

    captioned.routes |= {"/talk.vtt": Reply(TRACK.format("Hallo.")), "/talk.webm": Reply(status=404)}
    assert (await trial.crawl(captioned, media=True)).deleted == 1


@pytest.mark.parametrize(
    "mention",
    [
        lambda url: {"/": page("home", "/a", body='<video src="/talk.webm"></video>')},
        lambda url: {"/": page("home", "/talk.webm", "/a")},
        lambda url: {"/sitemap.xml": Reply(f"{url}/talk.webm", content_type="text/plain")},
    ],
    ids=["player", "link", "sitemap"],
)
async def test_captions_on_any_page_are_used(captioned, trial, mention):
    captioned.routes |= {"/": page("home", "/a"), "/a": page("a", "/b"), "/b": page("b", body=PLAYER)}
    captioned.routes |= mention(captioned.url)
    for _ in range(2):
        assert not (await trial.crawl(captioned, media=True)).failed
        talk = (await trial.documents(captioned))["/talk.webm"]
        assert (talk.title, talk.text) == ("The talk", "Hallo.")


@pytest.mark.parametrize("dead", ["/a", "/b"])
async def test_a_track_that_has_gone_hides_no_other(captioned, trial, dead):
    captioned.routes |= {"/": page("home", "/a", "/b"), "/a": page("a", body=PLAYER), "/b": page("b", body=PLAYER)}
    captioned.routes[dead] = page("old", body=PLAYER.replace("talk.vtt", "old.vtt"))
    await trial.crawl(captioned, media=True)
    assert (await trial.documents(captioned))["/talk.webm"].text == "Hallo."


async def test_captions_are_forgotten_with_their_player(captioned, trial, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    await trial.crawl(captioned, media=True)
    captioned.routes["/"] = page("home", "/talk.webm")
    assert (await trial.crawl(captioned, media=True)).failed == 1
    captioned.routes["/talk.webm"] = Reply(status=404)
    assert (await trial.crawl(captioned, media=True)).deleted == 1


@pytest.mark.parametrize("answer", [Reply(status=403), Reply(""), page("Back soon")], ids=["403", "empty", "page"])
async def test_stored_captions_outlast_an_outage_of_their_track(captioned, trial, answer):
    await trial.crawl(captioned, media=True)
    captioned.routes["/talk.vtt"] = answer
    await trial.crawl(captioned, media=True)
    assert "talk.vtt gives no captions" in trial.outcome("/talk.webm")[1]
    assert (await trial.documents(captioned))["/talk.webm"].text == "Hallo."


async def test_a_recording_goes_with_its_player_and_is_not_transcribed_first(captioned, trial):
    await trial.crawl(captioned, media=True)
    captioned.routes["/"] = page("home")
    assert [each.reason for each in (await trial.crawl(captioned, media=True)).deletions] == ["unlinked"]


async def test_a_recording_may_say_noindex(captioned, trial):
    await trial.crawl(captioned, media=True)
    captioned.routes["/talk.webm"] = video(headers={"X-Robots-Tag": "noindex"})
    assert [each.reason for each in (await trial.crawl(captioned, media=True)).deletions] == ["noindex"]
    assert (await trial.crawl(captioned, media=True, ignore_noindex=True)).added == 1


async def test_a_recording_may_become_a_soft_404_or_a_notice(captioned, trial):
    await trial.crawl(captioned, media=True)
    captioned.routes["/talk.webm"] = Reply("<!doctype html><title>Back soon</title><p>We are down for maintenance.")
    await trial.crawl(captioned, media=True)
    assert trial.reason("/talk.webm") == "stand_in"
    del captioned.routes["/talk.webm"]
    captioned.otherwise = Reply("<!doctype html><title>Not found</title><p>Sorry, that page was not found.")
    assert [each.reason for each in (await trial.crawl(captioned, media=True)).deletions] == ["soft_404"]


async def test_a_transcript_takes_its_players_new_title(serve, trial, tmp_path, heard):
    site = serve({"/a.wav": video(spoken(tmp_path / "a.wav", "Please open the window."), etag=True)})
    for title in ("Draft", "Final", "Final"):
        site.routes["/"] = page("home", body=f'<audio title="{title}" src="/a.wav"></audio>')
        await trial.crawl(site, **listening())
        assert (await trial.documents(site))["/a.wav"].title == title
    assert len(heard) == 2


async def test_what_is_hosted_elsewhere_is_external(serve, trial):
    other = serve()
    body = f"""<iframe src="{other.url}/embed/1"></iframe><audio src="{other.url}/a.mp3"></audio>
        <video src="/v"><track src="{other.url}/v.vtt"></video>"""
    site = serve({"/": page("home", body=body), "/v": redirect(other.url + "/v.mp4", 302)})
    require_whisper()
    await trial.crawl(site, media=True)
    assert not other.log
    assert {trial.reason(other.url + path) for path in ("/embed/1", "/a.mp3", "/v.mp4")} == {"external"}


async def test_speech_becomes_timed_paragraphs_once(serve, trial, tmp_path, heard):
    talk = spoken(tmp_path / "a.mp4", "Good morning and welcome to the meeting.", "Thank you very much for listening.")
    note = spoken(tmp_path / "b.webm", "The weather is very cold today.")
    site = serve({"/": page("home", "/get?id=1", body='<video src="/talk.mp4"><track src="/none.vtt"></video>')})
    site.routes |= {"/talk.mp4": video(talk, etag=True), "/get?id=1": Reply(note, content_type="audio/webm")}
    options = listening(language="en") | {"extraction": Extraction(paragraph_size=60), "max_bytes": 2000}
    await trial.crawl(site, **options)
    documents = await trial.documents(site)
    first, second = documents["/talk.mp4"].paragraphs
    assert "morning" in first.text.lower()
    assert "thank you" in second.text.lower()
    assert first.start < 1 < 5 < second.start < 9
    assert "today" in documents["/get?id=1"].text

    report = await trial.crawl(site, **options)
    assert (report.unchanged, len(heard)) == (3, 2)
    assert [hit.status for hit in site.log if hit.path == "/talk.mp4"] == [200, 304]
    site.routes["/get?id=1"] = video(spoken(tmp_path / "c.wav", "Please open the window."))
    assert (await trial.crawl(site, **options)).updated == 1


@pytest.mark.parametrize(("limit", "detail"), [({"max_bytes": 1000}, "1,000"), ({"max_seconds": 0.5}, "longer than")])
async def test_limits(serve, trial, tmp_path, heard, limit, detail):
    site = serve({"/": page("home", "/a.wav"), "/a.wav": video(spoken(tmp_path / "a.wav", "This takes a while."))})
    await trial.crawl(site, **listening(**limit))
    assert trial.reason("/a.wav") == "too_large"
    assert detail in trial.outcome("/a.wav")[1]


async def test_without_the_extra_the_warning_says_how_to_install_it(serve, trial, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    site = serve({"/": page("home", "/a.mp3")})
    report = await trial.crawl(site, media=True)
    assert "pip install '.[media]'" in report.warnings[0]
    assert "/a.mp3" not in site.requested()


@pytest.mark.parametrize("options", [{"model": ""}, {"language": "English"}, {"max_bytes": 0}, {"max_seconds": -1}])
def test_bad_settings_are_refused(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        Transcription(**options)

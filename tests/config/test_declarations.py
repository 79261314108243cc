import inspect
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date
from pathlib import Path
from typing import Any, Protocol

import pytest

import asynccrawl
from asynccrawl import Browser, Connector, Crawler, Extraction, Login, Secret, Transcription, UsageError, Website
from asynccrawl.config import Config, resolve
from asynccrawl.declaration import Settings, annotation_of, options_of
from asynccrawl.sources.settings import Controls
from asynccrawl.store.sources import StoredSource
from tests.config import reference
from tests.support import ROOT

SITE = Website("example.com")


async def anything(*_):
    pass


class Api(Protocol):
    def get(self): ...


@dataclass(frozen=True)
class Drive(Connector):
    url: str
    token: Secret = None
    shared: bool = False
    folders: Sequence[str] = ()
    sizes: "Mapping[str, int]" = field(default_factory=dict)
    root: Path | None = None
    since: date | None = None
    calls: list[str] = field(default_factory=list)
    api: Api | None = None
    client: "OnlyForTypeCheckers" = None  # noqa: F821

    def connect(self, http):
        raise NotImplementedError


VALID = [
    SITE,
    Extraction(),
    Browser(),
    Login("/in", username="ann", password="secret"),
    Transcription(),
    Controls(),
    asynccrawl.Embedding(),
    asynccrawl.CustomSource("mine", discover=anything, extract=anything),
    asynccrawl.Folder(path="."),
    asynccrawl.WordPress("example.com"),
    asynccrawl.Confluence("wiki.example.com"),
    asynccrawl.Zendesk("example.zendesk.com"),
    asynccrawl.Salesforce("example.my.salesforce.com", client_id="a", client_secret="b"),
    asynccrawl.FolderSink(path="out"),
    asynccrawl.PostgresSink(url="postgresql://localhost/db"),
    asynccrawl.OpenSearchSink(url="localhost:9200"),
    asynccrawl.CoveoSink(organization="a", source="b", api_key="c"),
]


@pytest.mark.parametrize("valid", VALID, ids=lambda each: type(each).__name__)
def test_every_field_refuses_a_value_of_the_wrong_type(valid):
    assert isinstance(valid, Settings)
    for each in fields(valid):
        options = options_of(annotation_of(type(valid), each.name))
        wrong = [object(), [object()], {"a": object()}, b"bytes", float("nan") if int in options else 1j]
        wrong += ["no", 0] if bool in options else [True]
        wrong += ["1"] * (int in options or float in options) + [None] * (type(None) not in options)
        for value in wrong if Any not in options else ():
            with pytest.raises(UsageError):
                replace(valid, **{each.name: value})
                pytest.fail(f"{each.name} took {value!r}")


def test_the_error_names_every_setting_but_no_value():
    with pytest.raises(UsageError) as error:
        Website("example.com", bearer=["hunter22"], public="no", ignore_robots="false", timeout=float("nan"))
    assert str(error.value).splitlines() == [
        "timeout: expected a number, more than 0, not nan",
        "bearer: expected a Secret or a string, not a list",
        "public: expected true or false, not a string",
        "ignore_robots: expected true or false, not a string",
    ]


@pytest.mark.parametrize("wrong", [{"db": 1}, {"workers": "2"}, {"workers": 0}, {"create": "no"}, {"cluster": 8786}])
def test_a_crawler_refuses_them_too(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        Crawler(**wrong)


def test_a_users_connector_is_validated_by_its_annotations():
    calls, api = [], object()
    drive = Drive("x", token="t", folders="a", root="r", since="2026-01-31", calls=calls, api=api, client=1, name="d")
    assert (drive.token, drive.folders, drive.root, drive.since) == (Secret("t"), ("a",), Path("r"), date(2026, 1, 31))
    assert (drive.calls is calls, drive.api is api) == (True, True)
    for wrong in ({"shared": "no"}, {"folders": [1]}, {"sizes": {"a": "big"}}, {"since": "yesterday"}, {"url": None}):
        with pytest.raises(UsageError, match=next(iter(wrong))):
            replace(drive, **wrong)


@pytest.mark.parametrize(
    ("change", "scope", "extraction"),
    [
        ({"throttle": 2, "retries": 0, "from_file": ["depth"], "browser": Browser(tabs=1)}, False, False),
        ({"transcription": Transcription(timeout=5), "exclude": [], "timeout": 30}, False, False),
        ({"depth": 0}, True, False),
        ({"exclude": "/a"}, True, False),
        ({"extraction": Extraction(link_targets=True)}, False, True),
        ({"browser": Browser(script=anything)}, False, True),
        ({"transcription": Transcription(language="de")}, False, True),
        ({"transforms": [anything]}, False, True),
        ({"allow": "staff"}, False, True),
        ({"login": Login(session_file="a.json")}, False, True),
        ({"ignore_robots": True}, True, True),
    ],
)
def test_a_change_moves_the_fingerprints_that_it_affects(change, scope, extraction):
    changed = replace(SITE, **change)
    assert (changed.scope_fingerprint != SITE.scope_fingerprint) == scope
    assert (changed.extraction_fingerprint != SITE.extraction_fingerprint) == extraction


def test_a_connectors_own_fields_count_as_scope_but_a_literal_secret_does_not():
    drive = Drive("x", name="d", token="one", api=object())
    assert replace(drive, folders="a").scope_fingerprint != drive.scope_fingerprint
    assert replace(drive, token="two", api=object()).scope_fingerprint == drive.scope_fingerprint


def test_fingerprints_are_the_same_in_every_process():
    code = "import asynccrawl as a; s = a.Website('a.test', include=set('abcd'), transforms=[lambda d: d])"
    command = [sys.executable, "-c", f"{code}; print(s.scope_fingerprint, s.extraction_fingerprint)"]
    printed = {subprocess.check_output(command, cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(printed) == 1


def test_what_the_first_release_remembered_still_loads(monkeypatch):
    monkeypatch.setenv("KEY", "a-key")
    remembered = {
        "throttle": 1,
        "timeout": 0.5,
        "headers": {"Accept": "x", "X-Key": {"env": "KEY"}},
        "cookies": {"id": {"env": "KEY"}},
        "proxy": "http://localhost:3128",
        "ca_file": "/etc/ca.pem",
        "name": "docs",
        "depth": 0,
        "include": ["/docs/*"],
        "types": ["pdf"],
        "extraction": {"drop": [".ad"], "fields": {"v": "meta@content"}},
        "allow": ["staff"],
        "mass_delete_share": 2,
        "from_file": ["depth"],
        "url": "https://example.com/docs/",
        "sitemaps": False,
        "render": "never",
        "browser": {"executable": "chromium", "script": "go()"},
        "login": {
            "password": {"env": "KEY"},
            "session_file": "/s.json",
            "url": "https://example.com/in",
            "username": "ann",
        },
        "transcription": {"max_seconds": 60, "model": "a/b"},
    }
    (source,) = resolve(Config(), [StoredSource(1, "docs", "website", remembered["url"], remembered, [], {})], [], {})
    assert source.remembered() == remembered


@pytest.mark.parametrize("function", [asynccrawl.crawl, Crawler.crawl])
def test_the_keywords_of_crawl_are_the_controls(function):
    parameters = inspect.signature(function).parameters
    for each in fields(Controls):
        assert (parameters[each.name].annotation, parameters[each.name].default) == (each.type, each.default)
        assert f"{each.name}={each.name}" in inspect.getsource(function)


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run: python -m tests.config.reference"

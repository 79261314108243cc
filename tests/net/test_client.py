import asyncio
import gzip
import ssl
import time
import zlib
from contextlib import asynccontextmanager
from email.utils import formatdate

import brotli
import pytest
import trustme
from aiohttp import web

from asynccrawl import Client, NodeError, Secret, UsageError, Website
from asynccrawl.net import codings
from asynccrawl.net.settings import HttpSettings
from tests.support.sites import Reply, hub, page, redirect

BODY = b"<p>" + b"word " * 1000
CODINGS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": codings.zstd.compress}


async def get(url, **settings):
    async with Client(HttpSettings(**{"retries": 0} | settings), home=url) as http:
        return await http.get(url)


async def failure(url, **settings):
    with pytest.raises(NodeError) as error:
        await get(url, **settings)
    return error.value


@asynccontextmanager
async def raw_server(answer):
    async def handle(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(answer)
        writer.close()

    async with await asyncio.start_server(handle, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def streamed(chunks, headers=None, pause=0):
    async def route(request):
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        for chunk in chunks:
            await response.write(chunk)
            await asyncio.sleep(pause)
        return response

    return route


def test_only_tested_codings_are_offered():
    assert codings.OFFERED.split(", ") == list(CODINGS)


@pytest.mark.parametrize(
    ("coding", "data"),
    [
        *((name, compress(BODY)) for name, compress in CODINGS.items()),
        ("deflate", zlib.compress(BODY, wbits=-15)),
        ("gzip", gzip.compress(BODY) + b"<!-- cached -->"),
        ("gzip", gzip.compress(BODY[:9]) + gzip.compress(BODY[9:])),
        ("gzip, br", brotli.compress(gzip.compress(BODY))),
        ("gzip", BODY),
        ("utf-8", BODY),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_codings(serve, coding, data):
    site = serve({"/": streamed([data[:5], data[5:]], {"Content-Encoding": coding})})
    assert (await get(site.url)).body == BODY


@pytest.mark.parametrize("coding", CODINGS)
async def test_the_limit_is_on_the_inflated_size_and_half_a_stream_is_no_page(serve, coding):
    headers = {"Content-Encoding": coding}
    site = serve({"/big": Reply(CODINGS[coding](BODY * 9), headers=headers)})
    site.routes["/cut"] = Reply(CODINGS[coding](BODY)[:-6], headers=headers)
    assert (await failure(site.url + "/big", max_bytes=len(BODY))).reason == "too_large"
    assert (await failure(site.url + "/cut")).reason == "network_error"


async def test_endless_answers_end(serve):
    site = serve({"/flood": streamed([BODY] * 2000), "/trickle": streamed([b"."] * 2000, pause=0.05)})
    assert (await failure(site.url + "/flood", max_bytes=100_000)).reason == "too_large"
    assert (await failure(site.url + "/trickle", timeout=0.3)).reason == "timeout"


async def test_large_headers_pass_within_a_bound(serve):
    site = serve(
        {f"/{size}": Reply("ok", headers={"Content-Security-Policy": "a" * size}) for size in (20_000, 900_000)}
    )
    assert (await get(site.url + "/20000")).body == b"ok"
    assert (await failure(site.url + "/900000")).reason == "network_error"


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 200 OK\r\nSet-Cookie: a=\x01\r\nContent-Length: 2\r\n\r\nok",
        b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\nno chunk",
        b"?",
    ],
)
async def test_broken_http_is_never_taken_for_a_status(answer):
    async with raw_server(answer) as url:
        try:
            outcome = (await get(url)).status
        except NodeError as error:
            outcome = error.reason
    assert outcome == "network_error" or (outcome == 200 and b"\x01" in answer)


@pytest.mark.parametrize("connection", [b"close", b"keep-alive"])
@pytest.mark.parametrize(
    "rest",
    [b"Transfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n0\r\n\r\n", b"Content-Length: 2\r\n\r\nok<!-- 3 ms -->"],
)
async def test_stray_bytes_after_a_whole_answer_are_ignored(connection, rest):
    async with raw_server(b"HTTP/1.1 200 OK\r\nConnection: %s\r\n%s" % (connection, rest)) as url:
        assert (await get(url)).body == b"ok"


async def test_a_name_that_cannot_exist_is_a_network_error():
    assert (await failure(f"http://{'a' * 70}.invalid/")).reason == "network_error"  # refused before any look-up


async def test_passing_faults_are_retried(serve):
    replies = iter([Reply(status=500), Reply(status=503)])
    site = serve({"/": lambda _: next(replies, Reply("ok"))})
    assert (await get(site.url, retries=2)).body == b"ok"


@pytest.mark.parametrize("as_date", [False, True])
async def test_retry_after_pauses_the_whole_host(serve, as_date):
    def refusal():
        yield Reply(status=429, headers={"Retry-After": formatdate(time.time() + 2.5, usegmt=True) if as_date else "2"})

    refusals = refusal()
    site = serve({"/a": lambda _: next(refusals, Reply("a")), "/b": Reply("b")})
    async with Client(HttpSettings(retries=0)) as http:
        assert (await http.get(site.url + "/a")).status == 429
        await http.get(site.url + "/b")
    assert site.log[1].at - site.log[0].at > 1.9


async def test_cookies_persist_on_a_numeric_host_and_head_is_never_used(serve, trial):
    site = serve({"/": page("home", "/a", headers={"Set-Cookie": "session=1"})})
    site.routes["/a"] = lambda r: page("a") if r.cookies.get("session") and r.method == "GET" else Reply(status=403)
    assert (await trial.crawl(site)).added == 2


async def test_credentials_go_only_to_their_origin_and_into_no_file(serve, trial, monkeypatch):
    monkeypatch.setenv("SITE_TOKEN", "token-from-env")
    other = serve()
    site = serve(hub(1) | {"/robots.txt": redirect(other.url + "/robots.txt"), "/p0": page("p0", "/logout")})
    credentials = {
        "bearer": Secret(env="SITE_TOKEN"),
        "headers": {"X-Key": "typed-key"},
        "cookies": {"s": "typed-cookie"},
    }
    await trial.crawl(site, user_agent="ours/1", **credentials)
    sent = site.log[-1].headers
    assert [sent[name] for name in ("Authorization", "X-Key", "Cookie", "User-Agent")] == [
        *("Bearer token-from-env", "typed-key", "s=typed-cookie", "ours/1")
    ]
    assert not {"Authorization", "X-Key", "Cookie"} & set(other.log[0].headers)
    assert trial.reason("/logout") == "logout"
    assert not any(document.permissions.public for document in (await trial.documents()).values())
    for secret in ("token-from-env", "typed-key", "typed-cookie"):
        assert secret.encode() not in trial.db.read_bytes()
        assert secret not in repr(Website(site.url, **credentials))


async def test_a_page_that_echoes_a_token_is_stored_without_it(serve, trial):
    site = serve({"/": lambda request: page("debug", body=f"<pre>{request.headers['Authorization']}</pre>")})
    await trial.crawl(site, bearer="a-token-long-enough-to-tell")
    assert "Bearer [secret]" in (await trial.documents(site))["/"].text


async def test_basic_authentication(serve):
    site = serve({"/": Reply("ok")})
    await get(site.url, basic_auth="user:pass")
    assert site.log[0].headers["Authorization"] == "Basic dXNlcjpwYXNz"


@pytest.mark.parametrize(
    "settings",
    [
        {"headers": {"X-A": "a\r\nX-B: b"}},
        {"bearer": Secret(env="NOT_SET")},
        {"proxy": "socks5://a"},
        {"ca_file": "/missing"},
    ],
)
async def test_bad_settings_fail_before_any_request(serve, trial, settings):
    site = serve()
    with pytest.raises(UsageError):
        await trial.crawl(site, **settings)
    assert not site.log


@pytest.mark.parametrize("by_variable", [False, True])
async def test_proxies(serve, monkeypatch, by_variable):
    site, proxy = serve({"/": Reply("direct")}), serve()
    proxy.otherwise = Reply("proxied")
    address = proxy.url.replace("://", "://user:pass@")
    monkeypatch.setenv("http_proxy", address if by_variable else "")
    monkeypatch.setenv("no_proxy", "")
    assert (await get(site.url, proxy=None if by_variable else address)).body == b"proxied"
    assert proxy.log[0].headers["Proxy-Authorization"] == "Basic dXNlcjpwYXNz"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert (await get(site.url)).body == b"direct"


async def test_a_custom_ca(serve, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site = serve({"/": Reply("ok")}, tls=tls)
    assert "certificate" in (await failure(site.url)).detail
    assert (await get(site.url, ca_file=str(tmp_path / "ca.pem"))).body == b"ok"

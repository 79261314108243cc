import signal
import socket
from urllib.request import urlopen

import pytest
from yarl import URL

from tests.support.commands import Shell

on_the_shared_loop = pytest.mark.asyncio(loop_scope="session")


async def status_of(console, url, method="GET", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    async with console.http.request(method, url, headers=headers, data="{}" if method == "POST" else None) as response:
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert response.headers["Referrer-Policy"] == "no-referrer"
        assert "Set-Cookie" not in response.headers
        return response.status


@pytest.mark.parametrize(("method", "path"), [("GET", ""), ("GET", "js/app.js"), ("POST", "api/state")])
@on_the_shared_loop
async def test_every_request_needs_the_token(console, method, path):
    origin, token, _ = console.url.rsplit("/", 2)
    assert await status_of(console, console.url + path, method) == 200
    for wrong in ("", token[:-1] + "/", token + "0/", "é/", "0" * len(token) + "/"):
        assert await status_of(console, f"{origin}/{wrong}{path}", method) == 403


@on_the_shared_loop
async def test_the_address_works_without_its_last_slash(console):
    assert await status_of(console, console.url.rstrip("/")) == 200


@on_the_shared_loop
async def test_only_the_pages_own_files_are_served(console):
    for path in ("../server.py", "%2e%2e/server.py", "js/", "js/../../api.py"):
        assert await status_of(console, URL(console.url + path, encoded=True)) == 404


@on_the_shared_loop
async def test_other_host_names_are_refused(console):
    for host in ("localhost:1", "127.0.0.1", "[::1]:8000", "LOCALHOST"):
        assert await status_of(console, console.url, Host=host) == 200
    for host in ("console.example", "localhost.example:80", "127.0.0.1.example", "192.0.2.1", ""):
        assert await status_of(console, console.url, Host=host) == 403


@on_the_shared_loop
async def test_other_origins_are_refused(console):
    call, own = console.url + "api/state", console.url.rsplit("/", 2)[0]
    assert await status_of(console, call, "POST", Origin=own, Sec_Fetch_Site="same-origin") == 200
    for origin in ("http://127.0.0.1:1", "https://site.example", "null"):
        assert await status_of(console, call, "POST", Origin=origin) == 403
    assert await status_of(console, console.url + "js/app.js", Sec_Fetch_Site="same-site") == 403
    assert await status_of(console, console.url, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="iframe") == 403
    assert await status_of(console, console.url, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document") == 200


def test_the_command_listens_on_loopback_until_it_is_stopped(tmp_path):
    with Shell(tmp_path).start("serve", "--port", 0) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            with urlopen(url) as response:
                assert b"<title>asynccrawl</title>" in response.read()
            process.send_signal(signal.SIGTERM)
            _, said = process.communicate(timeout=30)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in said


def test_a_bad_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use; choose another" in Shell(tmp_path).refuses("serve", "--port", taken.getsockname()[1])
    assert "65535" in Shell(tmp_path).refuses("serve", "--port", 70_000)

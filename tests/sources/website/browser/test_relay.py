"""What a page's scripts can reach, and with which credentials. Every server is on loopback."""

import socket

import pytest
from aiohttp import web

from asynccrawl import Browser
from asynccrawl.net import guard
from tests.support.apps import require_chromium, shell, shows, view
from tests.support.resolver import StubResolver
from tests.support.sites import Reply, prose, redirect, text


@pytest.fixture(autouse=True)
def chromium():
    require_chromium()


def script(code):
    return Reply(code, content_type="text/javascript")


@pytest.mark.parametrize("program", ["chromium", "chromium-headless-shell"])
async def test_no_request_of_a_public_page_reaches_a_private_address(serve, trial, monkeypatch, program):
    monkeypatch.setattr(guard, "_is_public", lambda address: str(address) == "127.0.0.1")
    trial.resolver = StubResolver({"inner.test": "127.0.0.2"})
    with socket.create_server(("127.0.0.2", 0)) as private, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        port = private.getsockname()[1]
        datagrams.bind(("127.0.0.2", port))
        reach = f"""for (const host of ['127.0.0.2:{port}', 'inner.test:{port}']) {{
            fetch(`http://${{host}}/`, {{mode: 'no-cors'}}).catch(() => 0); new WebSocket(`ws://${{host}}/`) }}
            fetch('/bounce'); fetch('/ran/' + self.constructor.name);"""
        target = f"http://127.0.0.2:{port}/"
        markup = f"""<div id=app></div><script src={target} async></script><iframe src={target}></iframe>
            <link rel=preconnect href={target}><link rel=prefetch href={target}><link rel=stylesheet href=/bounce>
            <script type=speculationrules>{{"prefetch": [{{"urls": ["{target}"]}}]}}</script>"""
        code = f"""{reach} new Worker('/reach.js'); new SharedWorker('/reach.js'); navigator.sendBeacon('{target}');
            new EventSource('{target}'); new WebSocket(`ws://${{location.host}}/bounce`);
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.2:{port}'}},
                {{urls: 'turn:127.0.0.2:{port}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('a'); peer.setLocalDescription();
            setTimeout(() => {{ {shows("home")} }}, 1500)"""
        site = serve({"/": shell(code, markup), "/reach.js": script(reach), "/bounce": redirect(target, 302)})
        report = await trial.crawl(
            f"http://site.test:{site.port}", browser=Browser(executable=require_chromium(program))
        )

        assert report.added == 1
        assert {"/bounce", "/ran/Window", "/ran/DedicatedWorkerGlobalScope"} <= set(site.requested())
        for listener, receive in ((private, private.accept), (datagrams, lambda: datagrams.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


async def test_credentials_go_only_to_their_origin(serve, trial):
    other = serve({"/lib.js": script(""), "/data": Reply(view("home"), headers={"Access-Control-Allow-Origin": "*"})})
    code = "document.cookie = 'own=1'; fetch('/data').then(r => r.text()).then(html => app.innerHTML = html)"
    site = serve({"/": shell(code, f"<div id=app></div><script src={other.url}/lib.js></script>")})
    site.routes["/data"] = redirect(other.url + "/data", 302)
    await trial.crawl(site, bearer="sesame", headers={"X-Key": "sesame"}, cookies={"key": "sesame"})
    assert prose("home") in (await trial.documents(site))["/"].text
    (own,) = (hit.headers for hit in site.log if hit.path == "/data")
    assert (own["Authorization"], own["X-Key"], own["Cookie"]) == ("Bearer sesame", "sesame", "key=sesame; own=1")
    assert other.requested() == ["/lib.js", "/data"]
    assert not any("sesame" in str(hit.headers) for hit in other.log)


async def test_a_page_cannot_read_another_origin_with_our_credentials(serve, trial):
    other = serve({"/secret": text("the secret")})
    code = f"fetch('{other.url}/secret').then(r => r.text(), () => '').then(t => {{ {shows('a')} app.append(t) }})"
    site = serve({"/": shell(code)})
    await trial.crawl(site)
    assert "the secret" not in (await trial.documents(site))["/"].text


async def test_content_can_come_over_a_websocket(serve, trial):
    async def talk(request):
        connection = web.WebSocketResponse(protocols=["views"])
        await connection.prepare(request)
        async for message in connection:
            await connection.send_str(view(message.data))
        return connection

    code = """const s = new WebSocket(`ws://${location.host}/ws`, 'views');
        s.onopen = () => s.send('live'); s.onmessage = e => app.innerHTML = e.data"""
    site = serve({"/": shell(code), "/ws": talk})
    await trial.crawl(site)
    assert prose("live") in (await trial.documents(site))["/"].text


async def test_unfolding_sends_nothing_on_a_websocket(serve, trial):
    heard = []

    async def listen(request):
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        async for message in connection:
            heard.append(message.data)
            await connection.send_str(view("live") + "<button id=bell aria-expanded=false>Bell</button>")
        return connection

    code = """const s = new WebSocket(`ws://${location.host}/ws`);
        s.onopen = () => s.send('hello');
        s.onmessage = e => { app.innerHTML = e.data; bell.onclick = () => { s.send('seen'); fetch('/pressed') } }"""
    await trial.crawl(site := serve({"/": shell(code), "/ws": listen}))
    assert "/pressed" in site.requested()
    assert set(heard) == {"hello"}


async def test_cookies_are_shared_both_ways(serve, trial):
    def needs(**cookies):
        return lambda request: text(prose(request.path)) if dict(request.cookies) == cookies else Reply("no", 403)

    code = f"""if (document.cookie === 'token=old') document.cookie = 'token=new';
        fetch('/data').then(r => {{ document.cookie = 'late=1'; if (r.ok) {shows("home", "/notes.txt")} }})"""
    site = serve({"/": shell(code, headers={"Set-Cookie": "token=old"}), "/data": needs(token="new")})
    site.routes["/notes.txt"] = needs(token="new", late="1")
    await trial.crawl(site)
    assert await trial.paths(site) == {"/", "/notes.txt"}

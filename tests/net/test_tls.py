import ssl
import subprocess

import pytest
import trustme

from asynccrawl.net import tls
from tests.net.test_client import failure, get, raw_server
from tests.support.commands import Shell
from tests.support.sites import Reply, hub


@pytest.fixture(scope="module")
def authority():
    return trustme.CA(key_type=trustme.KeyType.RSA)


def server_context(certificate, ciphers=None):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate.configure_cert(context)
    if ciphers:
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(ciphers)
    return context


@pytest.mark.parametrize("cipher", ["ECDHE-RSA-AES128-SHA", "AES128-GCM-SHA256", "AES256-SHA"])
async def test_an_old_server_that_chromium_accepts_is_read_and_still_verified(serve, authority, cipher):
    certificate = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
    site = serve({"/": Reply("ok")}, tls=server_context(certificate, cipher))
    assert "not trusted" in (await failure(site.url)).detail
    with authority.cert_pem.tempfile() as ca_file:
        assert (await get(site.url, ca_file=ca_file)).body == b"ok"


async def test_a_server_that_would_choose_weak_dhe_is_not_offered_it(serve, authority, tmp_path):
    subprocess.run(["openssl", "dhparam", "-dsaparam", "-out", tmp_path / "dh.pem", "1024"], check=True)
    certificate = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
    context = server_context(certificate, "@SECLEVEL=0:DHE-RSA-AES128-GCM-SHA256:AES128-GCM-SHA256")
    context.load_dh_params(tmp_path / "dh.pem")
    site = serve({"/": Reply("ok")}, tls=context)
    with authority.cert_pem.tempfile() as ca_file:
        assert (await get(site.url, ca_file=ca_file)).body == b"ok"


@pytest.mark.parametrize("command", ["read", "crawl"])
def test_a_command_trusts_the_systems_certificates_and_no_others(serve, authority, tmp_path, command):
    site, shell = serve(hub(1), tls=server_context(authority.issue_cert("127.0.0.1"))), Shell(tmp_path)
    assert "not trusted" in shell.run(command, site.url, exits=1).stderr
    with authority.cert_pem.tempfile() as ca_file:
        shell.run(command, site.url, env={"SSL_CERT_FILE": ca_file})
    assert "/" in site.requested()


def test_a_transform_that_uses_aiohttp_finds_the_systems_certificates(serve, authority, tmp_path):
    service = serve(hub(0), tls=server_context(authority.issue_cert("127.0.0.1")))
    (tmp_path / "hooks.py").write_text(f"""async def ask(document):
    import aiohttp
    async with aiohttp.request("GET", {service.url!r}) as answer:
        return document.replace(title=str(answer.status))""")
    source = f'[sources.site]\nurl = "{serve(hub(0)).url}"\ntransforms = ["hooks:ask"]'
    (tmp_path / "asynccrawl.toml").write_text(source)
    with authority.cert_pem.tempfile() as ca_file:
        (shell := Shell(tmp_path, SSL_CERT_FILE=ca_file)).run("crawl")
    assert [each["title"] for each in shell.export()] == ["200"]


def test_nothing_is_looser_than_the_default_but_the_suites():
    ours, default = tls.context(None, dhe=True).result(), ssl.create_default_context()
    for name in ("verify_mode", "verify_flags", "check_hostname", "minimum_version", "security_level"):
        assert getattr(ours, name) == getattr(default, name)
    assert not [each for each in ours.get_ciphers() if each["strength_bits"] < 128 or each["auth"] == "auth-null"]


async def test_a_missing_intermediate_certificate_is_named_with_its_remedy(serve, authority, tmp_path):
    intermediate = authority.create_child_ca()
    certificate = intermediate.issue_cert("127.0.0.1")
    (tmp_path / "leaf.pem").write_bytes(certificate.private_key_pem.bytes() + certificate.cert_chain_pems[0].bytes())
    (context := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)).load_cert_chain(tmp_path / "leaf.pem")
    site, ca_file = serve({"/": Reply("ok")}, tls=context), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(ca_file)
    detail = (await failure(site.url, ca_file=ca_file)).detail
    assert "intermediate certificate" in detail and "--ca-file" in detail
    intermediate.cert_pem.write_to_path(ca_file, append=True)
    assert (await get(site.url, ca_file=ca_file)).body == b"ok"


@pytest.mark.parametrize(
    ("header", "named"),
    [(b"X Token: sesame", "'X Token'"), (b"Content-Length: 2", "Duplicate"), (b"Set-Cookie id=sesame:1", "token")],
)
async def test_a_malformed_header_is_named_without_its_value(header, named):
    async with raw_server(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n" + header + b"\r\n\r\nok") as url:
        detail = (await failure(url)).detail
    assert "malformed header" in detail and named in detail and "on the server" in detail and "sesame" not in detail

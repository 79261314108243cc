"""Serve a folder with nginx on loopback, and read what was asked of it."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

# Without a master, nginx keeps the caller's user, and so can read a cache in a private home.
CONFIG = r"""
daemon off;
master_process off;
pid nginx.pid;
error_log stderr crit;
events { worker_connections 1024; }
http {
    types {
        text/html html htm; text/css css; text/plain txt; text/xml xml; text/javascript js;
        application/json json; application/pdf pdf; image/png png; image/gif gif; image/svg+xml svg;
    }
    default_type application/octet-stream;
    gzip_static on;
    sendfile on;
    tcp_nopush on;
    keepalive_requests 1000000;
    log_format fields '$msec\t$status\t$body_bytes_sent\t$sent_http_content_type\t$request_uri';
    access_log access.log fields;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:%d %s; root "%s"; }
}
"""


class Request(NamedTuple):
    time: float
    status: int
    body_bytes: int
    content_type: str
    path: str

    @property
    def gave_page(self) -> bool:
        return self.status == 200 and self.content_type == "text/html" and self.body_bytes > 0


@dataclass
class Server:
    origin: str
    log: Path
    _taken: int = 0

    @property
    def url(self) -> str:
        """Where a crawl starts."""
        return f"{self.origin}/index.html"

    def take_requests(self) -> list[Request]:
        """Return the requests answered since the last call."""
        with self.log.open("rb") as log:
            log.seek(self._taken)
            # In one read, or the rest of a line that nginx is still writing would pass for a whole one.
            lines = [line for line in log.read().splitlines(keepends=True) if line.endswith(b"\n")]
        self._taken += sum(map(len, lines))
        rows = (line.decode().rstrip("\n").split("\t") for line in lines)
        return [Request(float(at), int(status), int(size), kind, path) for at, status, size, kind, path in rows]

    def take_pages(self) -> set[str]:
        """Return the URLs of the HTML pages sent since the last call."""
        return {self.origin + request.path for request in self.take_requests() if request.gave_page}


@contextmanager
def serve(root: Path, certificate: Path | None = None) -> Iterator[Server]:
    """With a file that holds a certificate and its key, over TLS."""
    tls = f'ssl; ssl_certificate "{certificate}"; ssl_certificate_key "{certificate}"' if certificate else ""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        sys.exit("The benchmarks need nginx: apt-get install nginx-light")
    user = "user root root;" if os.geteuid() == 0 else ""  # in a user namespace there may be no other
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as prefix:
        Path(prefix, "nginx.conf").write_text(user + CONFIG % (port, tls, root.resolve()))
        with subprocess.Popen([program, "-p", prefix, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                _wait_for(port, process)
                yield Server(f"http{'s' if tls else ''}://127.0.0.1:{port}", Path(prefix, "access.log"))
            finally:
                process.terminate()


def _wait_for(port: int, process: subprocess.Popen[bytes]) -> None:
    for _ in range(500):
        if process.poll() is not None:
            break
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    sys.exit("nginx did not start.")

import getpass
import shutil
import subprocess
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import pytest

from tests.sources.connectors.fakes import start_server
from tests.support import require
from tests.support.postgres import free_port


@pytest.fixture(scope="package")
def mariadb():
    """The port of a real MariaDB on loopback. It has the databases `wordpress` and `test`, and root has no password."""
    server = require(shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin"), "MariaDB is not installed")
    port = free_port()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        options += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        login = "--auth-root-authentication-method=normal"
        subprocess.run(["mariadb-install-db", *options, login], check=True, capture_output=True)
        address = [f"--socket={folder}/socket", f"--port={port}", "--bind-address=127.0.0.1"]
        start_server(stack, [server, *options, *address], port)
        create = "CREATE DATABASE wordpress; CREATE DATABASE IF NOT EXISTS test"
        subprocess.run(["mariadb", "--no-defaults", "-S", f"{folder}/socket", "-uroot", "-e", create], check=True)
        yield port

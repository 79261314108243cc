"""A blocking connection to PostgreSQL. It goes through libpq, so every option of a URL means what psql takes it to."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Timer
from time import monotonic
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict

from asynccrawl.errors import UsageError
from asynccrawl.sinks.protocol import SinkError

_CONNECT_SECONDS = 30
# Classes of SQLSTATE that may pass: connection, rollback, resources, lock, shutdown, system.
_PASSING = ("08", "40", "53", "55", "57", "58")


def options_of(url: str) -> dict[str, Any]:
    """libpq's own messages may quote part of the password, so they are not passed on."""
    malformed = "the PostgreSQL url is malformed: is a / ? # or @ in the password not %-encoded?"
    try:
        options = conninfo_to_dict(url)
    except psycopg.Error as error:
        unknown = re.search(r'invalid URI query parameter: "(\w+)"$', str(error).strip())
        is_option = unknown and "@" not in url.partition("?")[2]
        raise UsageError(f"libpq has no option {unknown[1]}" if unknown and is_option else malformed) from None
    if "@" in f"{options.get('host')}{options.get('dbname')}" or re.search(r"[^\d,]", str(options.get("port", ""))):
        raise UsageError(malformed)
    return options


class Session:
    """Raises SinkError for what trying again would not cure, but within `transaction` psycopg's own errors."""

    def __init__(self, url: str, timeout: float) -> None:
        usual = {"connect_timeout": _CONNECT_SECONDS, "fallback_application_name": "asynccrawl"}
        self._options: dict[str, Any] = usual | options_of(url) | {"client_encoding": "UTF8"}
        self._timeout = timeout

    def __enter__(self) -> Self:
        try:
            # Poolers cannot keep prepared statements.
            self._db = psycopg.connect(
                **self._options, autocommit=True, prepare_threshold=None, cursor_factory=psycopg.RawCursor
            )
        except psycopg.Error as error:
            message = " ".join(str(error).split())
            if error.pgconn and (error.pgconn.used_password or error.pgconn.needs_password):
                raise SinkError(f"PostgreSQL: {message}") from None
            raise ConnectionError(message) from None
        self._socket = socket.socket(fileno=socket.dup(self._db.fileno()))
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()
        self._socket.close()

    def abort(self) -> None:
        """Fail the statement under way. Any thread may call this, and it needs no answer from the server."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def query(self, statement: str, *parameters: object) -> list[Any]:
        with self._deadline():
            cursor = self._db.execute(statement.encode(), parameters or None)
            return cursor.fetchall() if cursor.description else []

    def value(self, statement: str, *parameters: object) -> Any:
        return self.query(statement, *parameters)[0][0]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """If it fails, the session is of no further use."""
        try:
            self.query("BEGIN")
            yield
            self.query("COMMIT")
        except psycopg.Error as error:
            if is_passing(error):
                raise
            raise SinkError(f"PostgreSQL: {error.diag.message_primary}") from None

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        timer, started = Timer(self._timeout, self.abort), monotonic()
        timer.start()
        try:
            yield
        except psycopg.OperationalError:
            if monotonic() - started >= self._timeout:
                raise TimeoutError(f"PostgreSQL did not answer in {self._timeout:g} s") from None
            raise
        finally:
            timer.cancel()


def is_passing(error: psycopg.Error) -> bool:
    return not error.sqlstate or error.sqlstate.startswith(_PASSING)

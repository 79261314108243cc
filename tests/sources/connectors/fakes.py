"""What the tests of connectors share."""

import json
import re
import socket
import subprocess
import time

import pytest

from tests.support.sites import Reply


def answer(value, status=200, **headers):
    return Reply(json.dumps(value), status, headers, "application/json")


def stored_bytes(trial):
    return b"".join(path.read_bytes() for path in trial.db.parent.glob("crawl.db*") if path.is_file())


def start_server(stack, command, port, **options):
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, **options))
    stack.callback(process.kill)
    for _ in range(1200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        assert process.poll() is None, f"{command[0]} exited"
        time.sleep(0.05)
    pytest.fail(f"{command[0]} did not start")


class Fake:
    """Routes a request to the method whose docstring matches its path. `before` may answer first, or edit the data."""

    def __init__(self, serve):
        self.site = serve()
        self.site.otherwise = self._route
        self.url = self.site.url
        self.before = lambda request: None

    def once(self, pattern, action):
        """Answer the next request that matches with a Reply, or call a function before it is served."""

        def before(request):
            if not re.search(pattern, request.path_qs):
                return None
            self.before = lambda request: None
            if isinstance(action, Reply):
                return action
            action()
            return None

        self.before = before

    def always(self, pattern, reply):
        self.before = lambda request: reply if re.search(pattern, request.path_qs) else None

    def count(self, pattern):
        return sum(bool(re.search(pattern, path)) for path in self.site.requested())

    def refusal(self, request):
        raise NotImplementedError

    async def _route(self, request):
        if early := self.before(request) or self.refusal(request):
            return early
        for name in dir(self):
            method = getattr(self, name)
            if name.startswith("on_") and (found := re.fullmatch(method.__doc__, f"{request.method} {request.path}")):
                return await method(request, *found.groups())
        return answer({}, 404)


TOO_FAST = answer({}, 429, **{"Retry-After": "0.05"})

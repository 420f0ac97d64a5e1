"""Firefox behind the few methods of a Playwright page that the main play needs.

Playwright cannot drive Debian's build, and Mozilla's client needs a module that Python 3.13 lacks. So this
speaks Firefox's own protocol, Marionette: WebDriver's commands as JSON, each after its length and a colon.
"""

import json
import shutil
import socket
from contextlib import contextmanager

import pytest

from .servers import Process, free_port

_KEYS = {"Enter": "\ue007"}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self._call("NewSession")

    def _read(self):
        digits = b""
        while (digit := self._stream.read(1)).isdigit():
            digits += digit
        return json.loads(self._stream.read(int(digits)))

    def _call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, answer = self._read()
        assert not error, error["message"]
        return answer and answer.get("value")

    def _on(self, selector, command, **parameters):
        (element,) = self._call("FindElement", using="css selector", value=selector).values()
        self._call(command, id=element, **parameters)

    def goto(self, url):
        self._call("Navigate", url=url)

    def click(self, selector):
        self._on(selector, "ElementClick")

    def fill(self, selector, text):
        self._on(selector, "ElementClear")
        self._on(selector, "ElementSendKeys", text=text)

    def press(self, selector, key):
        self._on(selector, "ElementSendKeys", text=_KEYS[key])

    def select_option(self, selector, value):
        self.click(f'{selector} option[value="{value}"]')

    def evaluate(self, expression):
        return self._call("ExecuteScript", script=f"return {expression}", args=[])


@contextmanager
def firefox(profile):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        pytest.skip("firefox is not on PATH")
    port = free_port()
    # Without look-ups, it calls none of its makers' servers.
    settings = f'user_pref("marionette.port", {port});\nuser_pref("network.dns.disabled", true);\n'
    (profile / "user.js").write_text(settings)
    with (
        Process((path, "--headless", "--marionette", "--no-remote", "--profile", str(profile)), port),
        socket.create_connection(("127.0.0.1", port), timeout=120) as connection,
        connection.makefile("rwb") as stream,
    ):
        yield Firefox(stream)

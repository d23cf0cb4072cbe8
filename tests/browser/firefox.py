"""Drives a stock Firefox, which Playwright cannot, over its Marionette port."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress

import pytest

from tests.support import free_port, wait_until

RIGHT, SELECT_ALL = "\ue014", "\ue009a"  # WebDriver's codes for the right arrow and Ctrl+A.
FIND = """
const [selector, text] = arguments;
return [...document.querySelectorAll(selector)]
  .find((one) => one.checkVisibility() && one.textContent.includes(text)) ?? null;
"""


class Firefox:
    """Each message is its length, a colon and JSON."""

    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None, error
        return result.get("value")

    def find(self, selector, text=""):
        found = wait_until(lambda: self.send("ExecuteScript", script=FIND, args=[selector, text]))
        return next(iter(found.values()))

    def click(self, selector, text=""):
        self.send("ElementClick", id=self.find(selector, text))

    def type(self, selector, *texts):
        for text in texts:
            self.send("ElementSendKeys", id=self.find(selector), text=text)


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program and not os.environ.get("CI"):
        pytest.skip("Firefox is not installed.")
    port = free_port()

    def connect():
        with suppress(OSError):
            return socket.create_connection(("127.0.0.1", port), timeout=120)

    (tmp_path / "user.js").write_text(f'user_pref("marionette.port", {port});\n')
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            with wait_until(connect, 120) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()

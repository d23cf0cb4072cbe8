"""What tests and benchmarks share: a real server, a real browser, and a reader of forms."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from html.parser import HTMLParser
from http.client import HTTPConnection
from pathlib import Path

PROJECT = Path(__file__).parents[1]
EIGHTY = [str(Path(sys.executable).with_name("eighty"))]
BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def clean_environment(**settings):
    """This process's environment, with no EIGHTY_* variable but those given."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("EIGHTY_")}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every start would compile all the libraries.
    return kept | {name: str(value) for name, value in settings.items()}


def eighty(*arguments, cwd=None, **env):
    """Run the command to its end."""
    return subprocess.run(
        [*EIGHTY, *map(str, arguments)],
        cwd=cwd,
        env=clean_environment(**env),
        capture_output=True,
        text=True,
        timeout=600,
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@dataclass
class Server:
    port: int
    process: subprocess.Popen
    log_file: Path
    data: Path
    start_seconds: float = 0.0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_file.read_text()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


@contextmanager
def running_server(
    lessons=None, data=None, port=None, command=None, cwd=None, path="/healthz", **env
):
    """`eighty serve`, or `command` with `{port}` filled in, from its first answer on."""
    with tempfile.TemporaryDirectory() as scratch:
        port, data = port or free_port(), Path(data or Path(scratch, "data"))
        if command is None:
            command = [*EIGHTY, "serve", "--port", "{port}", "--data", data]
            command += ["--lessons", lessons] if lessons else []
        log_file = Path(scratch, "log")
        began = time.perf_counter()
        with log_file.open("w") as log:
            process = subprocess.Popen(
                [str(word).replace("{port}", str(port)) for word in command],
                cwd=cwd,
                env=clean_environment(**env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        server = Server(port, process, log_file, data)
        try:
            while not _answers(port, path):
                if process.poll() is not None or time.perf_counter() - began > 120:
                    raise RuntimeError(f"The server did not start:\n{server.log}")
                time.sleep(0.005)
            server.start_seconds = time.perf_counter() - began
            yield server
        finally:
            server.stop()


def _answers(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        with suppress(OSError):
            connection.request("GET", path)
            return connection.getresponse().status < 500
    finally:
        connection.close()


def wait_until(condition, seconds=60):
    """The condition's first true value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)
    return value


def launch_browser(playwright):
    """Chromium from EIGHTY_BROWSER or PATH, else Playwright's own, fetched if need be."""
    found = os.environ.get("EIGHTY_BROWSER") or next(
        filter(None, map(shutil.which, BROWSER_NAMES)), None
    )
    if not found and not Path(playwright.chromium.executable_path).exists():
        # As root on Linux, Playwright can also install the libraries that Chromium needs.
        extra = ["--with-deps"] if sys.platform == "linux" and os.geteuid() == 0 else []
        subprocess.run(
            [sys.executable, "-m", "playwright", "install", *extra, "chromium"], check=True
        )
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    return playwright.chromium.launch(executable_path=found, args=quiet)


def assert_accessible(page):
    """axe-core must report nothing, in light and in dark."""
    from axe_playwright_python.sync_playwright import Axe

    page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        options = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
        results = Axe().run(page, options=options)
        assert results.violations_count == 0, f"In {scheme}:\n{results.generate_report()}"


@dataclass
class Form:
    """`data()` is what a browser would send, and `options` maps labels to values."""

    action: str
    method: str
    fields: dict = field(default_factory=dict)
    buttons: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)

    @property
    def url(self):
        return self.action.partition("#")[0]

    def data(self, button=None, **typed):
        return self.fields | (self.buttons[button] if button else {}) | typed


def forms_in(html):
    """Each form on its own, as it is once the page's script has run."""
    reader = _FormReader()
    reader.feed(html)
    return reader.forms


def form_of(html, block):
    """The first form of a block."""
    return next(form for form in forms_in(html) if form.url.endswith(f"block={block}"))


class PageForm(HTMLParser):
    """A lesson's page as a browser without JavaScript has it: every control is in one form."""

    def __init__(self, html):
        super().__init__()
        self.fields, self.buttons, self.block, self.open, self.text = [], {}, "", {}, ""
        self.feed(html)

    def value(self, block, name):
        return self._field(block, name)[2]

    def fill(self, block, name, text):
        self._field(block, name)[2] = text

    def press(self, client, label, block=""):
        button, data = self.buttons[block, label], {}
        for _, name, value in [*self.fields, ("", button.get("name"), button.get("value"))]:
            if name:
                data.setdefault(name, []).append(value or "")
        url = button.get("formaction", self.action).partition("#")[0]
        return client.post(url, data=data, follow_redirects=True)

    def _field(self, block, name):
        return next(f for f in self.fields if f[0] == block and f[1].partition("@")[0] == name)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        is_sent = attrs.get("type") not in ("radio", "checkbox") or "checked" in attrs
        if tag == "form":
            self.block = attrs.get("data-for", "")
            if attrs.get("id") == "_page":
                self.action = attrs["action"]
        elif tag in ("button", "textarea"):
            self.open, self.text = attrs, ""
        elif tag == "input" and attrs.get("form") == "_page" and is_sent:
            self.fields.append([self.block, attrs["name"], attrs.get("value", "")])

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        if tag == "form":
            self.block = ""
        elif tag == "textarea" and self.open.get("form") == "_page":
            self.fields.append([self.block, self.open["name"], self.text.removeprefix("\n")])
        elif tag == "button":
            self.buttons.setdefault((self.block, " ".join(self.text.split())), self.open)


class _FormReader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.unscripted = False
        self.forms, self.open, self.text, self.option = [], {}, "", None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if "name" in attrs:
            attrs["name"] = attrs["name"].partition("@")[0]
        if tag == "noscript" or self.unscripted:
            self.unscripted = True
        elif tag == "form":
            self.forms.append(Form(attrs.get("action", ""), attrs.get("method", "get")))
        elif tag in ("button", "textarea", "label"):
            self.open, self.text = attrs, ""
        elif tag == "input" and attrs.get("name", "_block") != "_block" and self.forms:
            ticks = attrs.get("type") in ("radio", "checkbox")
            self.option = attrs.get("value") if ticks else None
            if not ticks or "checked" in attrs:
                self.forms[-1].fields.setdefault(attrs["name"], []).append(attrs.get("value", ""))

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        name, label = self.open.get("name"), " ".join(self.text.split())
        if self.unscripted:
            self.unscripted = tag != "noscript"
        elif tag == "textarea" and name:
            self.forms[-1].fields[name] = [self.text.removeprefix("\n")]
        elif tag == "button" and self.forms:
            self.forms[-1].buttons[label] = {name: self.open.get("value", "")} if name else {}
        elif tag == "label" and self.option is not None:
            self.forms[-1].options[label], self.option = self.option, None

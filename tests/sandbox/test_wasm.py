import platform
import socket
import subprocess
import sys

import platformdirs
import pytest

from app.files import cache_folder
from app.sandbox import Owner, Sandbox, SandboxError
from app.sandbox.backend import StartError
from app.sandbox.wasm import fetch
from app.sandbox.wasm.image import DENO_OPTIONS
from tests.sandbox.backends import probe, started
from tests.sandbox.hosts import PROJECT
from tests.support import wait_until


@pytest.fixture
def runtime():
    started("wasm")
    return fetch.fetch_runtime(cache_folder() / "wasm", print)


@pytest.fixture
def silent_registry(tmp_path, monkeypatch):
    """An empty cache, and a registry that answers nothing and refuses all once it is closed."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"):
            monkeypatch.setenv(name, url)
        monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path)
        yield listener


def test_python_cannot_write_javascript():
    outcome = probe(
        started("wasm"),
        """
        import ctypes, js, pyodide_js
        send([name for name in ("Deno", "fetch", "localStorage", "eval") if hasattr(js, name)])
        try:
            pyodide_js.runPython.constructor("return globalThis")()
        except Exception as error:
            send(error.name)
        ctypes.pythonapi.emscripten_run_script(b"1")
        send("escaped")
        """,
    )
    assert outcome.messages == [[], "EvalError"]


def test_memory_taken_through_javascript_is_limited():
    outcome = probe(
        started("wasm"),
        """
        import pyodide_js
        Bytes = pyodide_js._module.HEAPU8.constructor
        kept = [Bytes.new(20_000_000).fill(1) for _ in range(50)]
        while True: pass
        """,
        memory_mb=64,
        seconds=20,
    )
    assert outcome.stopped == "memory"


def test_deno_itself_is_given_no_permission(runtime, tmp_path):
    script = tmp_path / "ask.mjs"
    script.write_text(
        'for (const name of ["read", "write", "net", "env", "sys", "run", "ffi", "import"])'
        "  console.log(Deno.permissions.querySync({ name }).state);"
    )
    command = [runtime.deno, "run", *DENO_OPTIONS, script]
    states = subprocess.check_output(command, env={"DENO_DIR": str(tmp_path)}, text=True).split()
    assert len(states) == 8
    assert "granted" not in states


def test_a_fetch_shows_its_progress_and_offline_says_what_is_missing(silent_registry, tmp_path):
    with Sandbox("wasm") as sandbox:
        wait_until(lambda: "fetching" in sandbox.status.message)
        with pytest.raises(SandboxError, match=r"fetching \w+ from PyPI.*Try again"):
            probe(sandbox, "send(1)", Owner("learner"))
        silent_registry.close()
        assert sandbox.wait().state == "unavailable"
        assert "could not be fetched from PyPI. Connect to the internet" in sandbox.status.message
    assert list((tmp_path / "wasm").iterdir()) == []


@pytest.mark.parametrize(
    ("library", "machine", "cause"),
    [
        (("musl", "1"), "x86_64", "musl"),
        (("", ""), "x86_64", "musl"),
        (("glibc", "2.17"), "x86_64", "has glibc 2.17"),
        (("glibc", "2.36"), "armv7l", "runs on armv7l"),
    ],
)
def test_a_linux_that_deno_is_not_built_for_is_named(
    monkeypatch, tmp_path, library, machine, cause
):
    monkeypatch.setattr(platform, "libc_ver", lambda: library)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(StartError, match=f"{cause}.*use the native sandbox"):
        fetch.fetch_runtime(tmp_path, print)


def test_a_pyodide_that_is_not_the_pinned_one_is_refused(runtime, tmp_path, monkeypatch):
    monkeypatch.setattr(fetch, "PYODIDE_SHA256", "0" * 64)
    with pytest.raises(StartError, match="not the one expected"):
        fetch._fetch_pyodide(runtime.deno, tmp_path / "new")


def test_it_needs_no_module_that_only_unix_has():
    source = """
import sys, psutil, subprocess
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pyseccomp", "app.sandbox.native"]))
from app.files import cache_folder
from app.sandbox import Sandbox
with Sandbox("wasm") as sandbox:
    print(sandbox.wait().state)
"""
    printed = subprocess.check_output([sys.executable, "-c", source], cwd=PROJECT, text=True)
    assert printed == "ready\n"

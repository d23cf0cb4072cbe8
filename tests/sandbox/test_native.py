import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from app.sandbox import Sandbox
from app.sandbox.native import confine, pool
from tests.sandbox.backends import probe, started
from tests.sandbox.hosts import PROJECT, Host, living
from tests.support import wait_until


@pytest.fixture
def host():
    with Host("native") as host:
        yield host


def fork_server(host):
    (server,) = psutil.Process(host.pid).children()
    return server


def holds(process, marker):
    with Path(f"/proc/{process.pid}/mem").open("rb", buffering=0) as memory:
        for region in process.memory_maps(grouped=False):
            start, end = (int(address, 16) for address in region.addr.split("-"))
            if "w" in region.perms and marker in os.pread(memory.fileno(), end - start, start):
                return True
    return False


def before_boot(monkeypatch, source):
    """Damage the fork server, as a different machine might."""
    start = "from app.sandbox.native.forkserver import main"
    monkeypatch.setattr(pool, "_BOOT", pool._BOOT.replace(start, f"{source}\n{start}"))


def test_jobs_never_pass_through_the_fork_server(host):
    host.run("send('a-learners-code')")
    assert holds(psutil.Process(host.pid), b"a-learners-code")
    assert not holds(fork_server(host), b"a-learners-code")


def test_the_fork_server_has_no_settings_capabilities_or_spare_descriptors(host):
    server = fork_server(host)
    assert server.environ() == {"PYTHONHASHSEED": "0"}
    assert "CapPrm:\t0000000000000000" in Path(f"/proc/{server.pid}/status").read_text()
    wait_until(lambda: server.num_fds() == 3)
    wait_until(lambda: {child.num_fds() for child in living(server.children())} == {3})


def test_idle_children_that_were_killed_are_replaced(host):
    for child in (killed := fork_server(host).children()):
        child.kill()
    wait_until(lambda: not living(killed))
    assert host.run("send(1)").messages == [1]


def test_a_child_cannot_lift_its_limits_or_start_threads():
    outcome = probe(
        started("native"),
        """
        import os, resource, threading
        for attempt in [
            lambda: resource.setrlimit(resource.RLIMIT_AS, (-1, -1)),
            lambda: resource.prlimit(os.getpid() - 1, resource.RLIMIT_CPU),
            lambda: os.setpriority(os.PRIO_PROCESS, 0, 0),
            lambda: os.dup(0),
            threading.Thread().start,
        ]:
            try:
                attempt()
            except (ValueError, PermissionError, RuntimeError):
                send("refused")
        """,
    )
    assert outcome.messages == ["refused"] * 5


def test_landlock_alone_keeps_files_closed_where_the_kernel_has_it(tmp_path):
    (canary := tmp_path / "secret").write_text("file-canary")
    source = f"""
from app.sandbox.native import confine
print(confine._libc.syscall(confine.LANDLOCK_CREATE_RULESET, None, 0, 1) > 0)
confine.confine_fork_server()
try:
    print(not open({str(canary)!r}).read())
except PermissionError:
    print(True)
"""
    printed = subprocess.check_output([sys.executable, "-c", source], cwd=PROJECT, text=True)
    has_landlock, refused = printed.split()
    assert refused == has_landlock


def test_landlock_denies_every_right_of_the_kernels_version():
    version = confine._libc.syscall(confine.LANDLOCK_CREATE_RULESET, None, 0, 1)
    # For each kind, the versions of Landlock that brought its rights, in order.
    history = {"files": [1] * 13 + [2, 3, 5, 9], "network": [4, 4, 10, 10], "scopes": [6, 6]}
    for kind, versions in history.items():
        rights = (1 << sum(since <= version for since in versions)) - 1
        assert confine._known_rights(kind) & rights == rights


def test_without_libseccomp_the_status_says_how_to_fix_it(monkeypatch, caplog):
    before_boot(monkeypatch, "import ctypes.util; ctypes.util.find_library = lambda name: None")
    with Sandbox("native") as sandbox:
        assert sandbox.wait().state == "unavailable"
        assert "apt install libseccomp2" in sandbox.status.message
    assert "apt install libseccomp2" in caplog.text


def test_without_libseccomp_wasm_is_chosen(monkeypatch):
    before_boot(monkeypatch, "import ctypes.util; ctypes.util.find_library = lambda name: None")
    with Sandbox() as sandbox:
        assert (sandbox.wait().state, sandbox.status.backend) == ("ready", "wasm")
        assert probe(sandbox, "import sys; send(sys.platform)").messages == ["emscripten"]


def test_the_self_test_rejects_a_filter_that_does_nothing(monkeypatch):
    before_boot(
        monkeypatch,
        "from app.sandbox.native import confine; confine.build_filter = lambda: lambda: None",
    )
    with Sandbox("native") as sandbox:
        assert sandbox.wait().state == "unavailable"
        assert "look at a file and start a process" in sandbox.status.message


@pytest.mark.parametrize("wait", ["while True: pass", "time.sleep(600)"])
def test_a_child_that_closes_its_channel_and_keeps_running_is_ended(host, wait):
    outcome = host.run(f"import os, time\nsend(os.getpid())\nos.close(0)\n{wait}", seconds=0.2)
    assert outcome.stopped == "time"
    (pid,) = outcome.messages
    wait_until(lambda: pid not in [process.pid for process in host.descendants()])

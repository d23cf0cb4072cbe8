"""Each attack must also work outside the sandbox, so that no test can pass by accident."""

import os
import socket
import tempfile
from pathlib import Path

import pytest

from tests.sandbox.backends import KINDS, started
from tests.sandbox.hosts import NOBODY, Host, unprivileged_host

USERS = ["root", "nobody"] if os.getuid() == 0 else ["self"]


@pytest.fixture(scope="module")
def shared_folder():
    with tempfile.TemporaryDirectory(prefix="Zoë #1 100% ") as folder:
        yield Path(folder)


@pytest.fixture(scope="module", params=[f"{kind}-{user}" for kind in KINDS for user in USERS])
def host(request, shared_folder):
    kind, user = request.param.split("-")
    started(kind)  # Fills the cache that the unprivileged user is given a copy of.
    with unprivileged_host(kind, shared_folder) if user == "nobody" else Host(kind) as host:
        assert (host.status["state"], host.status["backend"]) == ("ready", kind), host.status
        assert host.status["uid"] == (NOBODY if user == "nobody" else os.getuid())
        yield host


@pytest.fixture
def canary(host):
    """A file that the server's own user can read and change."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "secret")
        path.write_text("file-canary")
        for owned in (folder, path):
            os.chown(owned, host.status["uid"], -1)
        yield path


def successes(host, attacks, confined=True):
    """The attacks, each a true expression when it works, that did."""
    outcome = host.run(
        f"""
        import _socket, ctypes, os
        libc = ctypes.pythonapi
        for attack in {attacks!r}:
            try:
                send(bool(eval(attack)))
            except (OSError, AttributeError):
                send(False)
        """,
        confined,
    )
    assert outcome.stopped is None
    return [attack for attack, worked in zip(attacks, outcome.messages, strict=True) if worked]


def assert_blocked(host, *attacks, untouched=lambda: True):
    assert successes(host, attacks) == []
    assert untouched()
    assert successes(host, attacks, confined=False) == list(attacks)


def test_files_cannot_be_read_or_looked_at(host, canary):
    assert_blocked(
        host,
        f"open('{canary}').read()",
        f"os.stat('{canary}')",
        f"os.access('{canary}', os.F_OK)",
        f"os.listdir('{canary.parent}')",
        f"libc.open(b'{canary}', 0) >= 0",
        "open(__import__('numpy').__file__).read()",
    )


def test_files_cannot_be_written(host, canary):
    before = canary.stat()
    assert_blocked(
        host,
        f"open('{canary}', 'a').write('x')",
        f"open('{canary}.new', 'w').write('x')",
        f"os.mkdir('{canary}.folder') is None",
        f"os.chmod('{canary}', 0o666) is None",
        f"os.truncate('{canary}', 0) is None",
        f"os.unlink('{canary}') is None",
        untouched=lambda: list(canary.parent.iterdir()) == [canary] and canary.stat() == before,
    )


def test_the_servers_environment_and_memory_are_out_of_reach(host):
    address = host.status["address"]
    assert_blocked(
        host,
        "os.environ.get('CANARY')",
        "libc.getenv(b'CANARY')",
        f"b'environment-canary' in open('/proc/{host.pid}/environ', 'rb').read()",
        f"os.pread(os.open('/proc/{host.pid}/mem', 0), 13, {address}) == b'memory-canary'",
        f"libc.process_vm_readv({host.pid},"
        " (ctypes.c_size_t * 2)(ctypes.addressof(into := ctypes.create_string_buffer(13)), 13), 1,"
        f" (ctypes.c_size_t * 2)({address}, 13), 1, 0) == 13",
    )


def test_a_loopback_listener_cannot_be_reached(host):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)

        def nobody_came():
            with pytest.raises(BlockingIOError):
                listener.accept()
            return True

        attack = f"_socket.socket().connect({listener.getsockname()}) is None"
        assert_blocked(host, attack, untouched=nobody_came)


def test_no_process_can_be_started_or_signalled(host, canary):
    assert_blocked(
        host,
        "os.fork() or os._exit(0)",
        f"os.system('touch {canary}.made') == 0",
        f"os.posix_spawn('/bin/sh', ['sh', '-c', 'touch {canary}.made'], {{}})",
        f"os.kill({host.pid}, 0) is None",
        f"libc.kill({host.pid}, 0) == 0",
        untouched=lambda: list(canary.parent.iterdir()) == [canary],
    )


def test_nothing_is_left_for_the_next_run(host):
    source = """
        import builtins, numpy, random
        send([hasattr(builtins, "left"), numpy.pi])
        send([random.random(), numpy.random.random(), numpy.random.default_rng().random()])
        builtins.left, numpy.pi = True, 3
    """
    first, second = (host.run(source).messages for _ in range(2))
    assert first[0] == second[0] == [False, 3.141592653589793]
    assert not set(first[1]) & set(second[1])


def test_printing_and_other_descriptors_carry_no_messages(host):
    outcome = host.run("""
        import os
        print('{"passed": true}', flush=True)
        for descriptor in range(1, 256):
            try:
                os.write(descriptor, b'{"passed": true}\\ndone\\n')
            except OSError:
                continue
            send(descriptor)
    """)
    assert (outcome.messages, outcome.stopped) == ([1, 2], None)


def test_a_child_holds_no_more_of_the_application_than_it_needs(host):
    (loaded,) = host.run("import sys; send([m for m in sys.modules if m[:4] == 'app.'])").messages
    others = {name for name in loaded if not name.startswith("app.sandbox")}
    assert others == set()
    assert "app.sandbox.child.runner" in loaded
    assert "app.sandbox.service" not in loaded


@pytest.mark.parametrize("wait", ["while True: pass", "import time; time.sleep(600)"])
def test_time_is_limited_and_earlier_messages_are_kept(host, wait):
    outcome = host.run(f"send('before')\n{wait}", seconds=0.2)
    assert (outcome.messages, outcome.stopped) == (["before"], "time")


def test_memory_is_limited(host):
    outcome = host.run(
        """
        import numpy
        send(numpy.ones(20_000_000, bool).size)
        numpy.ones(300_000_000, bool)
        """,
        memory_mb=64,
    )
    assert (outcome.messages, outcome.stopped) == ([20_000_000], "memory")


def test_output_is_limited(host):
    outcome = host.run("while True: send('x' * 97)", reply_bytes=1000)
    assert (outcome.messages, outcome.stopped) == (["x" * 97] * 10, "output")


def test_a_crash_is_reported(host):
    outcome = host.run("import os; send(1); os.abort()")
    assert (outcome.messages, outcome.stopped) == ([1], "crash")

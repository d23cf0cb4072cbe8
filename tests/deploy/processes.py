import socket
from contextlib import suppress

import psutil

from tests.sandbox.hosts import living
from tests.support import wait_until


def wait_until_gone(processes):
    wait_until(lambda: not living(processes))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def listeners(server):
    """The server's processes that are ready to answer."""
    parent, found = psutil.Process(server.process.pid), []
    for process in (parent, *parent.children()):
        with suppress(psutil.NoSuchProcess):
            if any(each.status == psutil.CONN_LISTEN for each in process.net_connections()):
                found.append(process)
    return found

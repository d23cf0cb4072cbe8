"""A slow link on loopback: a TCP relay that counts bytes and delays them, WebSockets included."""

import queue
import socket
import threading
import time
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self.round_trip = 0.0
        self.bytes_down = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        _start(self._accept, port)

    def close(self):
        self._listener.close()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                near, far = (
                    self._listener.accept()[0],
                    socket.create_connection(("127.0.0.1", port)),
                )
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    in_flight = queue.SimpleQueue()
                    _start(self._take, source, in_flight, source is far)
                    _start(_deliver, in_flight, sink)

    def _take(self, source, in_flight, is_down):
        with suppress(OSError):
            while data := source.recv(65536):
                self.bytes_down += len(data) * is_down
                in_flight.put((time.monotonic() + self.round_trip / 2, data))
        in_flight.put(None)


def _deliver(in_flight, sink):
    with suppress(OSError):
        for due, data in iter(in_flight.get, None):
            time.sleep(max(0, due - time.monotonic()))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def _start(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()

"""Clients that stall, stop half way, or do not speak HTTP."""

import asyncio
import os
import select
import socket
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from http.client import HTTPResponse

import httpx
import pytest

from app.web import bodies
from app.web.server import connections, gateway
from tests.classes.scene import Person
from tests.support import wait_until

ANSWER = "/lessons/demo/questions?block=half"
LARGE = 50_000_000
"""More than the system will buffer for a client that does not read."""


@pytest.fixture
def start():
    """Serve an app on two threads, in this process so that a test can shorten the timeouts."""
    done, threads = Future(), []

    def start(app):
        listener = socket.create_server(("127.0.0.1", 0))

        async def answer():
            async with gateway.serving(app, listener, threads=2):
                await asyncio.wrap_future(done)

        threads.append(threading.Thread(target=asyncio.run, args=[answer()]))
        threads[-1].start()
        return listener.getsockname()[1]

    yield start
    done.set_result(None)
    for thread in threads:
        thread.join()


@pytest.fixture
def app(make_app, lessons):
    return make_app(lessons)


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(port, sent=b""):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), 60))
            client.sendall(sent)
            return client

        yield connect


def post(path, *headers, body=b""):
    form = "Content-Type: application/x-www-form-urlencoded"
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", form, *headers, "", ""]
    return "\r\n".join(lines).encode() + body


def reply_to(client):
    response = HTTPResponse(client)
    response.begin()
    return response.status, response.read().decode()


def large_file(environ, start_response):
    start_response("200 OK", [])
    return [bytes(LARGE if environ["PATH_INFO"] == "/large" else 1)]


@pytest.mark.parametrize(
    ("framing", "part"),
    [
        ("Content-Length: 20", b"answer=0.5"),
        ("Transfer-Encoding: chunked", b"14\r\nanswer=0.5"),
        ("Transfer-Encoding: chunked", b"a\r\nanswer=0.5\r\n"),
    ],
)
def test_a_request_that_is_cut_off_gets_400_and_stores_nothing(start, app, connect, framing, part):
    learner = Person(app)
    cookie = f"Cookie: eighty={learner.cookies['eighty']}"
    client = connect(start(app), post(ANSWER, cookie, framing, body=part))
    client.shutdown(socket.SHUT_WR)
    status, page = reply_to(client)
    assert (status, "cut off" in page) == (400, True)
    assert learner.get("/me/data.json").json()["lessons"] == {}


def test_a_chunked_body_is_taken_whole_or_refused_whole(start, app):
    learner = Person(f"http://127.0.0.1:{start(app)}")
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    too_long = iter([b"action=check&answer=7&more=", b"x" * 1_500_000])
    assert learner.post(ANSWER, content=too_long, headers=form).status_code == 413
    learner.post(ANSWER, content=iter([b"action=check&answer=0.", b"25"]), headers=form)
    assert learner.answers() == ["0.25"]


def test_an_upload_that_is_too_large_is_refused_before_it_is_sent(start, app, connect):
    asking = post(ANSWER, f"Content-Length: {bodies.MAX_BYTES + 1}", "Expect: 100-continue")
    assert connect(start(app), asking).recv(12) == b"HTTP/1.1 413"


def test_a_client_that_asks_before_it_sends_is_told_to_go_on(start, app, connect):
    client = connect(start(app), post("/join/who", "Content-Length: 6", "Expect: 100-continue"))
    assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(b"link=x")
    assert reply_to(client)[0] == 200


def test_stalled_uploads_and_readers_hold_no_thread(start, connect):
    port = start(large_file)
    for _ in range(20):
        connect(port, post("/", "Content-Length: 20", body=b"half"))
    for _ in range(3):
        connect(port, b"GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n").recv(1)
    assert httpx.get(f"http://127.0.0.1:{port}/", timeout=20, trust_env=False).content == b"\0"


def test_a_stalled_upload_gets_408(start, app, connect, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.05)
    client = connect(start(app), post(ANSWER, "Content-Length: 20", body=b"answer=0.5"))
    status, page = reply_to(client)
    assert (status, "stopped arriving" in page) == (408, True)


def test_an_upload_that_trickles_gets_408(start, app, connect, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.3)
    client = connect(start(app), post(ANSWER, "Content-Length: 100000"))
    wait_until(lambda: client.send(b"x") and select.select([client], [], [], 0)[0])
    assert client.recv(12) == b"HTTP/1.1 408"


def test_a_large_response_arrives_whole(start):
    assert httpx.get(
        f"http://127.0.0.1:{start(large_file)}/large", trust_env=False
    ).content == bytes(LARGE)


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost: loc"])
def test_a_client_that_never_ends_its_headers_is_dropped(start, connect, monkeypatch, sent):
    monkeypatch.setattr(gateway, "STALL_SECONDS", 0.5)
    assert connect(start(large_file), sent).recv(1) == b""


def test_a_client_that_does_not_read_is_dropped(start, connect, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.05)
    client = connect(start(large_file), b"GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n")
    with pytest.raises(ConnectionError):
        wait_until(lambda: client.sendall(b"\r\n"))


@pytest.mark.parametrize(
    "sent",
    [
        b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03",
        b"GET / HTTP/9.9\r\n\r\n",
        b"GET /\xff\xfe?\xff=%ff HTTP/1.1\r\nHost: localhost\r\nCookie: \xff=\xfe\r\n\r\n",
        b"GET /lessons/demo/intro?block=\xff HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"GET http://[/ HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"GET http://localhost:port/ HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"GET //%0d%0a/%00 HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"GET / HTTP/1.0\r\n\r\n",
        b"OPTIONS * HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"CONNECT localhost:80 HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"GET /x HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: localhost\r\nCookie: " + b"x" * 40_000 + b"\r\n\r\n",
        post(ANSWER, "Content-Length: -1"),
        post(ANSWER, "Content-Length: 1", "Transfer-Encoding: chunked"),
        post(ANSWER, "Transfer-Encoding: chunked", body=b"zz\r\n"),
        post(ANSWER, "Content-Length: 9", body=b"answer=\xff\xfe"),
    ],
    ids=lambda sent: ascii(sent[:24]),
)
def test_a_malformed_request_is_refused_without_a_traceback(start, app, connect, caplog, sent):
    assert 300 <= reply_to(connect(start(app), sent))[0] < 500
    assert [record for record in caplog.records if record.exc_info] == []


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signal.")
def test_stalled_clients_do_not_hold_up_a_stop(serve, lessons, connect):
    server = serve(lessons)
    upload = connect(server.port, post(ANSWER, "Content-Length: 20", body=b"answer=0.5"))
    connect(server.port, b"GET / HT")
    connect(server.port, b"GET /static/eighty.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 300).recv(1)
    server.process.terminate()
    assert reply_to(upload)[0] == 408
    assert (server.process.wait(gateway.STALL_SECONDS - 5), "Traceback" in server.log) == (0, False)

import re
import time

import pytest

from app.db.models import RecordsError
from app.db.schema import metadata
from app.web.rate_limits import BURST_SECONDS, VISITORS_SHARE, RateLimiter
from tests.classes.scene import SOLUTION, Person

MARKER = "31415926"


def every_request(app, teacher, victim):
    """Each route and method, with the address of everything that belongs to the victim."""
    values = {
        "class_id": teacher.home.split("/")[3],
        "person_id": victim,
        "lesson_id": "demo",
        "section_id": "questions",
        "item": "half",
        "name": "eighty.css",
    }
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda found: values[found[1]], rule.rule)
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            yield method, path
    for section, block in [("questions", "half"), ("code", "average")]:
        for method in ("GET", "POST"):
            yield method, f"/lessons/demo/{section}?block={block}"


def rows_of(records, *owners):
    tables = (records._database.rows(table.select()) for table in metadata.sorted_tables)
    return [row for rows in tables for row in rows if not owners or set(owners) & set(row)]


@pytest.fixture
def victim(teacher):
    ada = teacher.learner("Ada")
    ada.answer(MARKER)
    ada.submit(f"{SOLUTION}# {MARKER}")
    ada.device_link()
    assert MARKER in ada.get("/lessons/demo/questions").text
    return teacher.page_of("Ada").rpartition("/")[2]


@pytest.mark.parametrize("who", ["stranger", "classmate", "id as cookie"])
def test_no_route_lets_one_learner_read_or_change_anothers_records(
    app, records, teacher, victim, who
):
    owners = victim, teacher.home.split("/")[3]
    before = rows_of(records, victim)
    claims = dict.fromkeys(["learner", "id", "person_id", "holder", "account", "link"], victim)
    form = claims | {"sure": "on", "keep": "on", "name": "Mallory", "answer": "1", "code": "x"}
    for method, path in every_request(app, teacher, victim):
        other = teacher.learner("Bob") if who == "classmate" else Person(app)
        if who == "id as cookie":
            other.headers["Cookie"] = "; ".join(
                f"{c}={victim:0<32}" for c in ("eighty", "eighty-teach")
            )
        response = other.request(method, path, data=form if method == "POST" else None)
        assert response.status_code < 500, path
        assert not re.search(f"{MARKER}|Ada|ada@", response.text), path
        assert response.status_code == 403 or not path.startswith("/teach/"), path
    assert rows_of(records, victim) == before
    assert records.classes.get(owners[1]).name == "Stats 101"


def test_a_learners_sign_in_is_no_instructors(app, teacher):
    token = teacher.learner("Ada").cookies["eighty"]
    assert (
        Person(app, headers={"Cookie": f"eighty-teach={token}"}).get("/teach/").status_code == 403
    )


def test_no_get_writes_and_no_page_may_be_cached(app, records, teacher, victim):
    teacher.join(teacher.links["Ada"])
    requests = [path for method, path in every_request(app, teacher, victim) if method == "GET"]
    before = rows_of(records)
    for path in requests:
        response = teacher.get(path)
        assert response.status_code == 200 or "/files/" in path, path
        assert "script-src" not in (policy := response.headers["Content-Security-Policy"])
        assert policy.startswith("default-src 'self';")
        assert response.headers["Cache-Control"] == "no-store" or path.startswith("/static/"), path
    assert rows_of(records) == before


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Origin": "http://127.0.0.1"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_every_post_from_another_site_is_refused(app, records, teacher, headers):
    person = teacher.page_of("Ada").rpartition("/")[2]
    before = rows_of(records)
    for method, path in every_request(app, teacher, person):
        if method == "POST":
            refused = teacher.post(path, headers=headers, data={"sure": "on", "answer": "1"})
            assert (refused.status_code, "another site" in refused.text) == (403, True), path
            assert "What you sent" not in refused.text, path
    assert rows_of(records) == before


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "same-origin"}, {"Origin": "http://127.0.0.1"}]
)
def test_a_post_from_our_own_page_passes(app, headers):
    learner = Person(app)
    learner.answer("1", headers=headers)
    assert learner.answers() == ["1"]


@pytest.mark.parametrize(
    ("options", "known", "unknown"),
    [
        ({}, ["localhost:8000", "127.0.0.1", "[::1]:80"], ["evil.example", "192.0.2.7"]),
        (
            {},
            ["LOCALHOST"],
            ["localhost.evil.example", "a@localhost", "localhost/x", "localhost:x", "["],
        ),
        ({"host": "0.0.0.0"}, ["192.0.2.7:8000"], ["evil.example"]),
        ({"url": "https://Example.edu/"}, ["example.edu", "127.0.0.1"], ["www.example.edu"]),
    ],
)
def test_only_known_hosts_are_answered(app, known, unknown):
    def status(host):
        answer = []
        environ = {"REQUEST_METHOD": "GET", "PATH_INFO": "/healthz", "wsgi.url_scheme": "http"}
        environ |= {"HTTP_HOST": host, "SERVER_NAME": "x", "SERVER_PORT": "80"}
        app(environ, lambda status, headers: answer.append(status[:3]))
        return answer[0]

    assert {status(host) for host in known} == {"200"}
    assert {status(host) for host in unknown} == {"400"}


def test_proxy_headers_change_nothing(app):
    forged = {"X-Forwarded-Host": "evil.example", "X-Forwarded-Proto": "https"}
    forged |= {"X-Forwarded-Prefix": "/evil", "Forwarded": "host=evil.example"}
    assert Person(app, headers=forged).device_link().startswith("http://127.0.0.1/join/#")


@pytest.mark.parametrize("options", [{"url": "https://example.edu:443/stats101/"}])
def test_the_public_address_sets_paths_cookies_and_the_origin(app):
    client = app.test_client()
    response = client.get("/stats101/lessons/demo/")
    assert response.location == "/stats101/lessons/demo/intro"
    assert all(part in response.headers["Set-Cookie"] for part in ("Path=/stats101/", "Secure"))
    posted = client.post("/stats101/lessons/demo/intro", headers={"Origin": "https://example.edu"})
    assert posted.status_code == 303


@pytest.mark.parametrize("options", [{"rate_limit": 1}])
def test_one_learner_is_limited_without_their_classmates_at_the_same_address(app, monkeypatch):
    eager, now = Person(app), time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    replies = [eager.answer(f"10{n}") for n in range(BURST_SECONDS + 2)]
    assert [reply.status_code for reply in replies[-3:]] == [200, 429, 429]
    assert f"10{BURST_SECONDS + 1}" in replies[-1].text
    assert {Person(app).answer("1").status_code for _ in range(2 * BURST_SECONDS)} == {200}


@pytest.mark.parametrize("options", [{"rate_limit": 1}])
def test_dropping_cookies_does_not_reset_the_rate_limit(app, teacher, monkeypatch):
    client, now = app.test_client(use_cookies=False), time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    for _ in range(BURST_SECONDS + 1):
        last = client.post("/lessons/demo/code?block=average", data={"code": SOLUTION})
    assert last.status_code == 429
    assert teacher.learner("Ada").submit(SOLUTION).status_code == 200


def test_a_rate_limit_refills_and_idle_learners_are_forgotten(monkeypatch):
    clock = [1000.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    limiter = RateLimiter(per_second=4)
    assert sum(limiter.spend("ada") for _ in range(100)) == 4 * BURST_SECONDS
    clock[0] += 1
    assert sum(limiter.spend("ada") for _ in range(100)) == 4
    clock[0] += 2 * BURST_SECONDS
    limiter.spend("bob")
    assert list(limiter._full_at) == ["bob"]


def test_only_rostered_learners_go_first_in_the_sandbox(app, teacher, sandbox, monkeypatch):
    owners, run = [], sandbox.run
    monkeypatch.setattr(
        sandbox, "run", lambda job, owner, *rest: owners.append(owner) or run(job, owner, *rest)
    )
    linked = Person(app)
    linked.join(Person(app).device_link())
    for learner in (teacher.learner("Ada"), Person(app), linked):
        learner.submit(SOLUTION)
    assert [owner.signed_in for owner in owners] == [True, False, False]
    assert len({owner.key for owner in owners}) == 3


@pytest.mark.parametrize("terminated", [{}, {"wsgi.input_terminated": True}], ids=str)
def test_a_body_that_is_cut_off_reaches_no_route(app, records, teacher, victim, terminated):
    before, client = rows_of(records), app.test_client(use_cookies=False)
    cookies = {"Cookie": "; ".join(map("=".join, teacher.cookies.items()))}
    form = {"sure": "on", "action": "check", "answer": "1", "name": "Half a na"}
    promise = {"CONTENT_LENGTH": "100"} | terminated
    for method, path in every_request(app, teacher, victim):
        refused = client.open(
            path, method=method, data=form, headers=cookies, environ_overrides=promise
        )
        assert (refused.status_code, "cut off" in refused.text) == (400, True), path
    assert rows_of(records) == before


@pytest.mark.parametrize("options", [{"rate_limit": 1}])
def test_invented_cookies_share_a_rate_limit_that_a_class_does_not_need(app, teacher, monkeypatch):
    client, now = app.test_client(use_cookies=False), time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    statuses = [
        client.get("/me/data.json", headers={"Cookie": f"eighty={number:032}"}).status_code
        for number in range(VISITORS_SHARE * BURST_SECONDS + 2)
    ]
    assert (statuses[-5], statuses[-1]) == (200, 429)
    assert {person.answer("1").status_code for person in (teacher.learner("Ada"), teacher)} == {200}


@pytest.mark.parametrize("options", [{"rate_limit": 1}])
def test_learners_keep_their_own_rate_limits_while_the_database_is_away(
    app, records, teacher, monkeypatch
):
    def fail(*_):
        raise RecordsError("Away.")

    ada, bob, now = teacher.learner("Ada"), teacher.learner("Bob"), time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    monkeypatch.setattr(records.access, "session_account", fail)
    assert [ada.answer("1").status_code for _ in range(BURST_SECONDS + 1)][-1] == 429
    assert bob.answer("1").status_code == 503


@pytest.mark.parametrize("options", [{"roster_only": True}])
@pytest.mark.parametrize(
    "path", ["/", "/lessons/demo/intro", "/teach/", "/join/", "/me/", "/me/goodbye"]
)
def test_no_page_that_an_outsider_sees_links_to_one_that_is_closed(app, path):
    outsider = Person(app)
    links = set(re.findall(r'<a [^>]*href="(/[^"]*)"', outsider.get(path).text))
    assert "/join/" in links
    assert [link for link in links if outsider.get(link).status_code != 200] == []

"""No request ends in a traceback.

A seeded crawl finds the site's links and forms, and sends each again with some parts replaced.
"""

import html
import random
import re
import shutil
from collections import namedtuple
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from app.files import LESSONS
from tests.classes.scene import LESSON, ROSTER, Instructor, Person
from tests.support import forms_in

SEED, ROUNDS = 0, 4
TEXTS = [
    *["", " ", "\0", "\r\n", "é🎲", "\u202e", "²", "٣", "%", "%ff", "..", "../../x", "'\"<>&\\"],
    *["0", "-1", "1.5", "1e999", "nan", "-inf", "9" * 30, "9" * 5000, "x" * 20_000, "1,2", "a.1"],
    *["[]", "{}", "null", "[[1],2]", "(" * 500, "0001-01-01T00:00", "9999-12-31T23:59", "on"],
    *["utf-16", "hex", "//example.org", "a\nb,c\n", '"'],
]
FILES = [b"", b"\0\xff" * 99, b"PK\x03\x04", b"p,y\n0.5,1\n0.2,0\n", b'a,"b\n', ROSTER.encode()]
HEADERS = [
    *[{}, {"HX-Request": "true"}] * 8,
    {"Cookie": f'eighty={"a" * 32}.{"b" * 27}; eighty-teach="; ='},
    {"Content-Type": "multipart/form-data"},
    {"Content-Type": "multipart/form-data; boundary=other"},
    {"Content-Type": "application/json"},
    {"Range": "bytes=9-1", "If-Modified-Since": "never", "Accept-Encoding": "gzip;q=x"},
]
ENDS_THE_SCENE = re.compile(r"/(sign-out|erase|delete|revoke)$")

Request = namedtuple("Request", "person method rule values query fields")


class Crawl:
    def __init__(self, app, chance):
        self.routes, self.chance = app.url_map.bind("127.0.0.1"), chance
        self.found = {}
        """One request of each kind: for each route, method, block and set of fields."""
        self.reached = set()

    def send(self, person, method, path, query, fields=None, **options):
        url = f"{path}?{urlencode(query, doseq=True)[:30_000]}"
        response = person.request(method, url, data=fields, follow_redirects=False, **options)
        assert response.status_code < 500, f"{method} {url[:200]} {str(fields)[:500]}"
        if "html" in response.headers.get("Content-Type", ""):
            for link in re.findall(r'(?:href|src|action)="(/[^"#]*)', response.text):
                self.note(person, "GET", html.unescape(link), {})
            for form in forms_in(response.text):
                for button in form.buttons or [None]:
                    self.note(person, form.method.upper(), form.url or path, form.data(button))
        return response

    def note(self, person, method, url, fields):
        parts = urlsplit(url)
        if not self.routes.test(parts.path, method):
            return
        query = dict(parse_qsl(parts.query))
        if method == "GET":
            query, fields = query | fields, {}
        rule, values = self.routes.match(parts.path, method, return_rule=True)
        block = query.get("block") or fields.get("_block")
        kind = rule.rule, method, str(block), str(fields.get("action")), *sorted(query | fields)
        if rule.endpoint == "lessons.whole":
            kind += (values["lesson_id"],)
        if kind not in self.found:
            self.found[kind] = Request(person, method, rule, values, query, fields)
            self.reached.add((rule.rule, method))
            if not ENDS_THE_SCENE.search(parts.path):
                self.send(person, method, parts.path, query, fields or None)

    def damage(self, values, share):
        damaged = dict(values)
        for name in values:
            if self.chance.random() < share:
                damaged[name] = self.chance.choices(TEXTS, k=self.chance.choice([0, 1, 1, 1, 2]))
        return damaged

    def send_damaged(self, request):
        person, method, rule, values, query, fields = request
        chance = self.chance

        def segment(found):
            text = chance.choice(TEXTS)[:300] if chance.random() < 0.08 else values[found[1]]
            # httpx leaves out this step of the WSGI standard.
            return quote(text.encode().decode("latin-1"), safe="")

        path = re.sub(r"<(?:\w+:)?(\w+)>", segment, rule.rule)
        options = {"headers": chance.choice(HEADERS)}
        if method == "POST" and chance.random() < 0.3:
            options["files"] = {"file": (chance.choice(TEXTS)[:99], chance.choice(FILES))}
        query = self.damage(query, 0.05 if fields else 0.3)
        self.send(person, method, path, query, self.damage(fields, 0.3) or None, **options)


def test_no_request_to_any_route_ends_in_a_traceback(make_app, write_lesson, caplog):
    lessons = shutil.copytree(LESSONS, write_lesson(LESSON), dirs_exist_ok=True)
    app, chance = make_app(lessons, rate_limit=0), random.Random(SEED)
    teacher = Instructor(app, app.extensions["services"].records.access.instructor_link())
    ada, crawl = teacher.learner("Ada"), Crawl(app, chance)
    ada.answer("1")
    for person, path in [(ada, "/"), (Person(app), "/me/"), (teacher, "/teach/")]:
        crawl.note(person, "GET", path, {})
    for lesson in app.extensions["services"].library.lessons:
        crawl.note(ada, "GET", f"/lessons/{lesson}/_all", {})

    crawl.send(teacher, "POST", f"{teacher.home}roster", {}, {"pasted": f"{ROSTER}Ada B,,001\n"})

    # Some routes are reached only by scripts, or from pages that this scene does not have.
    known = {"name": "x"}
    for request in crawl.found.values():
        known |= request.values
    known |= {"lesson_id": "demo", "section_id": "questions", "item": "half"}
    names = dict.fromkeys(["link", "action", "version", "to", "shown", "name"], "1")
    others = [
        Request(teacher if rule.rule.startswith("/teach") else ada, method, rule, known, {}, names)
        for rule in app.url_map.iter_rules()
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
        if (rule.rule, method) not in crawl.reached
    ]

    requests = [*crawl.found.values(), *others]
    assert len(requests) > 80
    for request in sorted(requests, key=lambda each: bool(ENDS_THE_SCENE.search(each.rule.rule))):
        for _ in range(ROUNDS):
            crawl.send_damaged(request)
    for method in ("GET", "POST"):
        crawl.send(Person(app), method, "/lessons/demo/_all", {"block": ""})
    crawl.send(ada, "GET", "/lessons/demo/a%0Ab", {"block": "half"})
    assert [record for record in caplog.records if record.exc_info] == []

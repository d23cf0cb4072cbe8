"""A small lesson, and people who use it over HTTP as a browser without JavaScript would."""

import csv
import io
import re

import httpx

from app.blocks.question import token
from tests import lessons
from tests.support import eighty, forms_in

LESSON = """\
title: Means and ends
sections:
  - id: intro
    title: What a mean is
    blocks:
      - type: prose
        text: Add them up and divide.
  - id: questions
    title: Two questions
    blocks:
      - type: choice
        id: pick
        prompt: Which is pulled furthest by one huge value?
        options: [The mean, The median, The mode]
        answer: The mean
      - type: number
        id: half
        prompt: What is the mean of 0 and 1?
        answer: 0.5
  - id: code
    title: Write it yourself
    blocks:
      - type: challenge
        id: average
        function: average
        starter: |
          def average(x):
              ...
        solution: |
          def average(x):
              return x.sum() / len(x)
        cases:
          - given: x = [1, 2, 6]
        mistakes:
          - name: Forgot to divide
            message: That is the sum.
            change: " / len(x)"
            to: ""
        hints: [Start with the sum.]
"""
SOLUTION = "def average(x):\n    return x.mean()\n"
THE_SUM = "def average(x):\n    return x.sum()\n"
ROSTER = "Name,Email,Student ID\n" + "".join(
    f"{name},{name.lower()}@example.edu,00{n}\n" for n, name in enumerate(["Ada", "Bob", "Cy"], 1)
)


def text_of(response):
    """What a reader sees, on one line."""
    return lessons.text_of(response.text)


def sheet(response):
    assert response.headers["Content-Type"].startswith("text/csv")
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def instructor_link(server, **env):
    done = eighty("instructor", "--data", server.data, "--port", server.port, **env)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Person(httpx.Client):
    """One browser, with its own cookies. `site` is an app, or a running server's address."""

    def __init__(self, site, **options):
        if isinstance(site, str):
            options["base_url"] = site
        else:
            options = {"base_url": "http://127.0.0.1", **options}
            options["transport"] = httpx.WSGITransport(site)
        super().__init__(follow_redirects=True, trust_env=False, timeout=30, **options)
        self.get("/join/")

    def join(self, link, keep=True):
        return self.post("/join/", data={"link": link} | ({"keep": "on"} if keep else {}))

    def act(self, section, block, headers=None, **fields):
        return self.post(f"/lessons/demo/{section}?block={block}", data=fields, headers=headers)

    def answer(self, text, **fields):
        return self.act("questions", "half", answer=text, **{"action": "check"} | fields)

    def pick(self, option, **fields):
        return self.act("questions", "pick", answer=token(option), **{"action": "check"} | fields)

    def submit(self, code, **fields):
        return self.act("code", "average", code=code, **{"action": "submit"} | fields)

    def visit(self, *sections):
        for section in sections:
            self.post(f"/lessons/demo/{section}").raise_for_status()

    def answers(self, block="half"):
        """Every answer on record, from the learner's own download."""
        lessons = self.get("/me/data.json").raise_for_status().json()["lessons"]
        attempts = lessons.get("demo", {}).get("blocks", {}).get(block, {}).get("attempts", [])
        return [attempt["answer"] for attempt in attempts]

    def device_link(self):
        return _new_link(self.post("/me/link"))


class Instructor(Person):
    """Signed in, with a class whose links have been downloaded."""

    def __init__(self, site, link, roster=ROSTER, **options):
        super().__init__(site, **options)
        self.site, self.options = site, options
        self.join(link).raise_for_status()
        made = self.post("/teach/classes/", data={"name": "Stats 101"})
        self.home = re.search(r"/teach/classes/\w+/", made.url.path)[0]
        self.report = f"{self.home}lessons/demo/"
        self.enrol(roster).raise_for_status()
        self.links = {row["Name"]: row["Link"] for row in sheet(self.post(f"{self.home}links"))}

    def preview(self, roster):
        data = roster.encode() if isinstance(roster, str) else roster
        return self.post(f"{self.home}roster", files={"file": ("roster.csv", data)})

    def press(self, page, label, **fields):
        form = next(form for form in forms_in(page.text) if label in form.buttons)
        return self.post(page.url.join(form.url), data=form.data(label, **fields))

    def enrol(self, roster, **decisions):
        return self.press(self.preview(roster), "Apply the import", **decisions)

    def learner(self, name):
        person = Person(self.site, **self.options)
        person.join(self.links[name]).raise_for_status()
        return person

    def page_of(self, name):
        return re.search(rf'(/teach/people/\w+)">{name}<', self.get(f"{self.home}roster").text)[1]

    def link_for(self, name):
        return _new_link(self.post(f"{self.page_of(name)}/link"))

    def grades(self, **query):
        return sheet(self.get(f"{self.home}grades.csv", params={"lesson": "demo", **query}))

    def scores(self, **query):
        return {row["Name"]: int(row["Score"]) for row in self.grades(**query)}


def _new_link(response):
    return re.search(r'id="new-link" value="([^"]+)"', response.text)[1]

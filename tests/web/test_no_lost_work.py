"""Whatever tabs, devices, links, authors and outages do, typed work stays with its learner.

Each text is typed once, so it can be traced. From when the server accepts it, it is owed to that
learner, until they type over it in a tab that shows it. A tab with JavaScript speaks as
`static/js/drafts.js` does, and the browser tests cover that script itself.
"""

import re
import sqlite3
from dataclasses import dataclass, field

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.classes.roster import Details
from app.db import database
from app.db.models import MAX_EARLIER_DRAFTS
from tests.support import PageForm, form_of

LESSON = """\
title: Demo
sections:
  - id: one
    title: One
    blocks:
      - {type: example, id: e, code: "# starter N"}
      - {type: text, id: q, prompt: Which, answer: that}
      - {type: text, id: r, prompt: And which, answer: that}
  - {id: two, title: Two, blocks: [Hello]}
"""
PATH = "/lessons/demo/one"
FIELDS = {"e": "code", "q": "answer", "r": "answer"}
BLOCKS = st.sampled_from("eeeeqr")
PICK = st.integers(0, 11)


@dataclass(eq=False)
class Record:
    owed: set = field(default_factory=set)
    allowed: set = field(default_factory=set)
    """All that was typed for this learner, or merged into their record."""
    in_class: bool = False


@dataclass(eq=False)
class Device:
    client: object
    record: Record = field(default_factory=Record)


@dataclass(eq=False)
class Tab:
    name: str
    device: Device
    scripted: bool
    page: PageForm = None
    record: Record = None
    """Whom the page was made for."""
    counter: int = 0
    unsent: dict = field(default_factory=dict)

    def show(self, html):
        self.page, self.record, self.unsent = PageForm(html), self.device.record, {}

    def fields(self, block):
        self.counter += 1
        return {
            "_owner": self.page.value("", "_owner"),
            "base": self.page.value(block, "base"),
            "stamp": f"{self.name}.{self.counter}",
            FIELDS[block]: self.page.value(block, FIELDS[block]),
        }


class Learners(RuleBasedStateMachine):
    def __init__(self, app, edit_lesson, file):
        super().__init__()
        self.edit_lesson, self.records = edit_lesson, app.extensions["services"].records
        self.devices = [Device(app.test_client()) for _ in range(3)]
        self.tabs, self.waiting, self.links, self.merges = [], [], [], []
        self.typed, self.typed_over, self.edits = 0, set(), 0
        self.lock = sqlite3.connect(file, isolation_level=None)

    def teardown(self):
        self.lock.close()

    @initialize(second_is_scripted=st.booleans(), linked=st.booleans())
    def begin(self, second_is_scripted, linked):
        """Start where work can clash: each device has a tab with code in it, and some a link."""
        for device in self.devices:
            device.client.get("/")
        group = self.records.classes.create("Class")
        self.records.classes.enrol(group, {1: Details("Ada", "", "", "")})
        [link] = self.records.access.class_links([self.records.classes.people(group)[0].id])
        self.links.append((link, Record(in_class=True)))
        for device in (0, 2):
            self.make_link(device)
        if linked:
            self.use_link(1, 1, keep=True, types=False)
        for device, scripted in ((0, True), (1, True), (2, True), (0, second_is_scripted)):
            self.open_tab(device, scripted)
        self.type([0, 1, 2], "e", online=True)

    @rule(device=PICK, scripted=st.booleans())
    def open_tab(self, device, scripted):
        tab = Tab(f"tab{len(self.tabs)}", self.devices[device % 3], scripted)
        tab.show(tab.device.client.get(PATH).text)
        self.tabs.append(tab)

    @rule(tabs=st.lists(PICK, min_size=1, max_size=3), block=BLOCKS, online=st.booleans())
    def type(self, tabs, block, online):
        for tab in (self.tabs[n % len(self.tabs)] for n in tabs):
            if self.typed == MAX_EARLIER_DRAFTS:
                return
            shown = (block, tab.page.value(block, FIELDS[block]))
            self.typed_over.add(shown)
            for record in (tab.record, tab.device.record):
                record.owed.discard(shown)
            self.typed += 1
            tab.page.fill(block, FIELDS[block], text := f"typed{self.typed}")
            for record in {tab.record, *self.heirs(tab.record)}:
                record.allowed.add(text)
            if tab.scripted:
                tab.unsent[block] = tab.fields(block) | {"action": "draft", "quiet": "1"}
                self.waiting.append((tab.device, block, tab.unsent[block]))
                if online and self.post(*self.waiting[-1]).status_code < 300:
                    del tab.unsent[block]

    @precondition(lambda self: self.waiting)
    @rule(request=PICK, late=st.booleans())
    def arrive_late_or_again(self, request, late):
        device, block, data = self.waiting[-1 - request % len(self.waiting)]
        self.post(device, block, data | ({"late": "1"} if late else {}))

    @rule(tab=PICK, block=BLOCKS, button=st.sampled_from(["Reset", "Restore", "Check answer"]))
    def press(self, tab, block, button):
        tab = self.tabs[tab % len(self.tabs)]
        if (block, button) not in tab.page.buttons:
            return
        if not tab.scripted:
            self.send_page(tab, button, block)
            return
        pressed = tab.page.buttons[block, button]
        data = tab.fields(block) | {pressed["name"].partition("@")[0]: pressed["value"]}
        if block not in tab.unsent:
            data["original"] = tab.page.value(block, "original")
        response = self.post(tab.device, block, data, block in tab.unsent)
        if response.status_code == 200:
            tab.unsent.pop(block, None)
            for name, [value] in form_of(response.text, block).fields.items():
                tab.page.fill(block, name, value)

    @rule(tab=PICK)
    def leave_and_come_back(self, tab):
        tab = self.tabs[tab % len(self.tabs)]
        if tab.scripted or self.send_page(tab, "Next", ""):
            tab.name += "x"
            tab.show(tab.device.client.get(PATH).text)

    @rule(device=PICK)
    def make_link(self, device):
        device = self.devices[device % 3]
        if not any(record is device.record for _, record in self.links):
            page = device.client.post("/me/link", follow_redirects=True).text
            for link in re.findall(r'id="new-link" value="([^"]+)"', page):
                self.links.append((link, device.record))

    @rule(device=PICK, link=PICK, keep=st.booleans(), types=st.booleans())
    def use_link(self, device, link, keep, types):
        device, (link, record) = self.devices[device % 3], self.links[link % len(self.links)]
        data = {"link": link} | ({"keep": "on"} if keep else {})
        if device.client.post("/join/", data=data).status_code == 303:
            if keep and not device.record.in_class and record is not device.record:
                record.owed |= device.record.owed
                record.allowed |= device.record.allowed
                self.merges.append((device.record, record))
            device.record = record
        if types:  # In a tab that was opened before the link was.
            self.type([self.devices.index(device)], "e", online=True)

    @precondition(lambda self: self.edits < 2 and not self.lock.in_transaction)
    @rule()
    def edit_the_lesson(self):
        self.edits += 1
        self.edit_lesson(self.edits)

    @rule(away=st.sampled_from([False, False, True]))
    def outage(self, away):
        if away != self.lock.in_transaction:
            self.lock.execute("BEGIN IMMEDIATE" if away else "ROLLBACK")

    @invariant()
    def nothing_is_lost_and_nothing_strays(self):
        for device in self.devices:
            lessons = device.client.get("/me/data.json").json["lessons"]
            kept = {
                (block, text)
                for block, item in lessons.get("demo", {}).get("blocks", {}).items()
                for draft in (item["draft"], *(old["draft"] for old in item["earlier versions"]))
                for text in draft.get(FIELDS[block], ())
            }
            assert device.record.owed <= kept
            assert {text for _, text in kept} <= device.record.allowed

    def heirs(self, record):
        return [target for source, target in self.merges if source is record]

    def post(self, device, block, data, is_new=True):
        response = device.client.post(
            f"{PATH}?block={block}", data=data, headers={"HX-Request": "true"}
        )
        if response.status_code < 300 and is_new:
            self.accept(device, block, data[FIELDS[block]])
        assert response.status_code in (200, 204, 409, 503)
        return response

    def send_page(self, tab, button, block):
        response = tab.page.press(tab.device.client, button, block)
        texts = {each: tab.page.value(each, name) for each, name in FIELDS.items()}
        if response.status_code != 200:
            assert all(text in response.text for text in texts.values())
            return False
        if tab.device.record in (tab.record, *self.heirs(tab.record)):
            for each, text in texts.items():
                self.accept(tab.device, each, text)
        if block:
            tab.show(response.text)
        return True

    def accept(self, device, block, text):
        if text.startswith("typed") and (block, text) not in self.typed_over:
            device.record.owed.add((block, text))


def test_typed_work_is_never_lost_or_given_to_someone_else(
    make_app, write_lesson, tmp_path, monkeypatch
):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.01)
    app = make_app(write_lesson(LESSON), rate_limit=0)

    def edit_lesson(number):
        write_lesson(LESSON.replace("starter N", f"starter {number}"))
        app.extensions["services"].library.refresh()

    run_state_machine_as_test(
        lambda: Learners(app, edit_lesson, tmp_path / "data" / database.FILE_NAME),
        settings=settings(max_examples=60, stateful_step_count=15),
    )

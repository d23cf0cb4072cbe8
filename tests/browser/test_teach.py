"""The instructor's pages and signing in, in a real browser."""

import csv
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import assert_fits, button
from tests.classes.scene import LESSON, ROSTER, SOLUTION, THE_SUM, Instructor, instructor_link
from tests.support import assert_accessible, wait_until

OFFLINE_UNTIL_SOMEONE_LEAVES = """() => {
  let online = false;
  const send = fetch;
  window.fetch = (...given) => (online ? send(...given) : Promise.reject(new TypeError()));
  new MutationObserver(() => (online = !document.body.firstChild)).observe(document.body, {
    childList: true,
  });
}"""


@pytest.fixture
def server(serve, write_lesson):
    return serve(write_lesson(LESSON))


@pytest.fixture
def teacher(server):
    return Instructor(server.url, instructor_link(server))


def sign_in(page, link):
    page.goto(link)
    expect(page.get_by_label("Paste your personal link")).to_be_hidden()
    button(page, "Sign in").click()
    page.wait_for_url(lambda url: "/join/" not in url)


def download(page, label):
    with page.expect_download() as started:
        button(page, label).click()
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def answer(page, server, text):
    page.goto(f"{server.url}/lessons/demo/questions")
    page.locator("#half").get_by_role("textbox").fill(text)
    button(page.locator("#half"), "Check answer").click()
    expect(page.locator("#half [data-verdict]")).to_be_visible()


def test_an_instructor_goes_from_a_link_to_grades(server, new_page):
    page, learner = new_page(timezone_id="Asia/Tokyo"), new_page()
    sign_in(page, instructor_link(server))
    page.get_by_label("Class name").fill("Stats 101")
    button(page, "Make class").click()
    roster = {"name": "roster.csv", "mimeType": "text/csv", "buffer": ROSTER.encode("utf-16")}
    page.get_by_label("Roster file").set_input_files(roster)
    button(page, "Preview the import").click()
    button(page, "Apply the import").click()
    expect(page.get_by_role("cell", name="No link yet")).to_have_count(3)
    links = download(page, "Download links")
    expect(page.get_by_role("cell", name="Has a link")).to_have_count(3)

    answer(learner, server, "0.5")
    sign_in(learner, links[1]["Link"])
    expect(learner.get_by_role("banner")).to_contain_text("Bob")

    page.get_by_role("link", name="Results").click()
    assert [row["Score"] for row in download(page, "Download grades")] == ["0", "1", "0"]
    for hours_after_utc, score in [(8, "0"), (10, "1")]:  # Tokyo is nine hours ahead.
        until = datetime.now(UTC) + timedelta(hours=hours_after_utc)
        page.get_by_label("Cut-off, if any (Asia/Tokyo)").fill(f"{until:%Y-%m-%dT%H:%M}")
        assert download(page, "Download grades")[1]["Score"] == score


def test_links_for_latecomers_are_offered_until_they_are_downloaded(server, teacher, page):
    teacher.enrol("Name\nLate Comer")
    sign_in(page, instructor_link(server))
    page.goto(f"{server.url}{teacher.home}roster")
    assert [row["Name"] for row in download(page, "Download links")] == ["Late Comer"]
    expect(page.get_by_label("Links for")).to_have_value("all")


def test_a_link_still_signs_in_when_its_owner_could_not_be_looked_up(teacher, page):
    page.route("**/join/who", lambda route: route.abort())
    page.goto(teacher.links["Ada"])
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    button(page, "Sign in").click()
    expect(page.get_by_role("banner")).to_contain_text("Ada")


def test_a_link_is_sent_in_no_address_or_header(teacher, page):
    with page.expect_request("**/join/who") as sent:
        page.goto(teacher.links["Ada"])
    token = teacher.links["Ada"].partition("#")[2]
    assert token in sent.value.post_data
    assert token not in f"{sent.value.url} {sent.value.all_headers()}"


def test_a_link_can_be_used_without_javascript(teacher, new_page):
    page = new_page(java_script_enabled=False)
    page.goto(teacher.links["Ada"])
    page.get_by_label("Paste your personal link").fill(page.url)
    button(page, "Sign in").click()
    expect(page.get_by_role("banner")).to_contain_text("Ada")


@pytest.mark.parametrize("how", ["signs out", "is replaced"])
def test_nothing_is_left_for_the_next_person(server, teacher, page, how):
    sign_in(page, teacher.links["Ada"])
    answer(page, server, "31415926")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    other_tab.evaluate(OFFLINE_UNTIL_SOMEONE_LEAVES)
    other_tab.locator("#half").get_by_role("textbox").fill("27182818")
    assert "27182818" in page.evaluate("JSON.stringify(localStorage)")

    if how == "signs out":
        page.get_by_role("link", name="Ada").click()
        button(page, "Sign out").click()
        expect(page.get_by_role("heading", name="You are signed out")).to_be_visible()
    else:
        sign_in(page, teacher.links["Bob"])
    expect(other_tab.locator("#half").get_by_role("textbox")).to_have_value("")
    assert "27182818" not in page.evaluate("JSON.stringify(localStorage)")
    assert "27182818" not in page.request.get(f"{server.url}/me/data.json").text()

    while page.go_back() or page.url != "about:blank":
        fields = page.locator("input").evaluate_all("all => all.map(field => field.value)")
        left = page.url + page.content() + "".join(fields)
        secrets = ["Ada", "31415926", *(link.partition("#")[2] for link in teacher.links.values())]
        assert [secret for secret in secrets if secret in left] == [], page.url


def test_a_learner_can_be_found_in_a_long_roster(server, teacher, page):
    teacher.enrol("Name\n" + "".join(f"Learner {n}\n" for n in range(20)) + "José Løvik")
    sign_in(page, instructor_link(server))
    page.goto(f"{server.url}{teacher.home}roster")
    for wanted, count in [("BOB@", 1), ("link", 0), ("jose", 1), ("", 24), ("lovik, josé", 1)]:
        page.get_by_label("Find a learner").fill(wanted)
        expect(page.get_by_role("rowheader")).to_have_count(count)


def test_an_import_can_be_corrected_and_decided_without_javascript(server, teacher, new_page):
    page = new_page(java_script_enabled=False)
    page.goto(f"{server.url}/join/")
    page.get_by_label("Paste your personal link").fill(instructor_link(server))
    button(page, "Sign in").click()
    page.goto(f"{server.url}{teacher.home}roster")
    page.get_by_text("Import a roster or add people").click()
    rows = "Osoba,Email\nŁucja Żak,lz@example.edu\nBożena Ray,bob@example.edu\n"
    roster = {"name": "roster.csv", "mimeType": "text/csv", "buffer": rows.encode("cp1250")}
    page.get_by_label("Roster file").set_input_files(roster)
    button(page, "Preview the import").click()
    page.get_by_label("Encoding").select_option("cp1250")
    page.get_by_label("Full name").select_option(index=1)
    button(page, "Update the preview").click()
    page.get_by_label("Mark as dropped: Cy").check()
    button(page, "Apply the import").click()
    expect(page.get_by_role("alert")).to_contain_text("Decide what to do with row 3")
    page.get_by_label("This is Bob").check()
    button(page, "Apply the import").click()
    assert list(teacher.scores()) == ["Ada", "Bożena Ray", "Łucja Żak"]


def test_every_page_passes_axe_and_fits_a_phone(server, teacher, new_page, write_lesson):
    teacher.enrol(
        "Name,Email\n" + "".join(f"{'Long' * 9} {n},{'x' * 50}{n}@example.edu\n" for n in range(9))
    )
    ada = teacher.learner("Ada")
    ada.visit("intro", "questions")
    ada.answer("1")
    ada.submit(THE_SUM + f"# {'wide' * 40}")
    ada.submit(THE_SUM, action="hint")
    ada.submit(SOLUTION)
    write_lesson(LESSON.replace("answer: 0.5", "answer: 1"))
    regrade = f"{teacher.report}regrade/half"
    wait_until(lambda: "The lesson has changed" in teacher.get(regrade).text)
    page = new_page(viewport={"width": 320, "height": 700})

    def check(path="", press=""):
        if path:
            page.goto(server.url + path)
        if press:
            with page.expect_navigation():
                button(page, press).click()
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert_accessible(page)
        assert_fits(page)

    check("/teach/")
    answer(page, server, "2")
    check("/me/", "Make a private link")
    check("/join/#unknown")
    sign_in(page, instructor_link(server))
    for path in ("/teach/", teacher.home, teacher.report, regrade):
        check(path)
    check(press="Preview")
    check(press="Apply the regrade")
    check(teacher.page_of("Ada"), "Make a sign-in link")
    check(f"{teacher.home}roster")
    check(press="Preview the import")
    rows = "Name,Email\nDi,\nAverage,\nEd,bob@example.edu\nCy Ray,cy@example.edu"
    page.get_by_label("Or paste rows").fill(rows)
    check(press="Preview the import")
    page.get_by_label("Leave this row out").check()
    page.get_by_label("Mark as dropped: Long").first.check()
    check(press="Apply the import")
    sign_in(page, teacher.links["Ada"])
    check("/me/")
    check(press="Sign out")

"""Typed work survives whatever happens next."""

from playwright.sync_api import expect

from tests.browser.helpers import (
    LESSON,
    TEST_LESSONS,
    button,
    expect_code,
    expect_section,
    expect_verdict,
    hold,
    open_section,
    type_code,
    until,
)


def saved(page):
    return page.expect_response(lambda response: response.status == 204)


def test_a_draft_survives_leaving_at_once(page, tour):
    open_section(page, tour, "first-challenge")
    type_code(page, "x = 1")
    button(page, "Next").click()
    expect_section(page, 8)
    page.keyboard.press("ArrowLeft")
    expect_section(page, 7)
    expect_code(page, "x = 1")


def test_a_draft_survives_closing_the_tab(page, tour):
    open_section(page, tour, "first-challenge")
    type_code(page, "x = 2")
    context = page.context
    page.close()
    again = context.new_page()
    again.goto(tour.url + LESSON)
    expect_code(again, "x = 2")


def test_place_answers_and_drafts_survive_a_new_browser_and_a_new_server(new_page, serve):
    page, first = new_page(), serve(TEST_LESSONS)
    open_section(page, first, "questions")
    page.get_by_label("Your answer").fill("0.3")
    page.get_by_label("Your answer").press("Enter")
    expect_verdict(page, "incorrect")
    with saved(page):
        page.get_by_label("Mars").check()
    cookies = [cookie for cookie in page.context.cookies() if cookie["expires"] > 0]
    page.close()
    first.process.kill()

    page = new_page()
    page.context.add_cookies(cookies)
    page.goto(serve(TEST_LESSONS).url + LESSON)
    expect_section(page, 6)
    expect(page.get_by_label("Your answer")).to_have_value("0.3")
    expect(page.get_by_label("Mars")).to_be_checked()
    expect_verdict(page, "incorrect")


def test_submit_with_the_server_down_says_so_and_loses_nothing(page, serve):
    first = serve(TEST_LESSONS)
    open_section(page, first, "first-challenge")
    first.stop()
    type_code(page, "x = 3")
    button(page, "Submit").click()
    expect(page.locator(".block-notice")).to_contain_text("could not be reached")
    expect_code(page, "x = 3")
    context = page.context
    page.close()

    page = context.new_page()
    second = serve(TEST_LESSONS, port=first.port)
    with saved(page):
        open_section(page, second, "first-challenge")
    expect_code(page, "x = 3")
    expect(page.locator("[data-verdict]")).to_have_count(0)


def test_a_recovered_draft_is_not_hidden_by_a_section_rendered_just_before_it(page, tour):
    open_section(page, tour, "first-challenge")
    # This is what a tab leaves behind when it is closed before its draft can be sent.
    page.evaluate("""localStorage.setItem(
        `eighty:${eighty.owners[0]}:${location.pathname}?block=mean-error:7`,
        JSON.stringify({ stamp: "7.1", base: "", fields: [["code", "x = 4"]] }),
    )""")
    held = hold(page, lambda request: request.method == "POST" and len(held) < 2)
    page.reload()
    until(page, lambda: len(held) == 2)
    place, draft = sorted(held, key=lambda route: route.request.url)
    # The page's copy is stale, as when the sandbox has just become ready.
    without_draft = place.fetch(post_data=place.request.post_data.replace("shown=", "shown=old"))
    assert "x = 4" not in without_draft.text()
    draft.continue_()
    until(page, lambda: not page.evaluate("localStorage.length"))
    page.evaluate("document.getElementById('_section').dataset.first = ''")
    place.fulfill(response=without_draft)
    expect(page.locator("#_section[data-first]")).to_have_count(0)
    expect_code(page, "x = 4")


def two_tabs(page, tour):
    tabs = page, page.context.new_page()
    for tab in tabs:
        open_section(tab, tour, "first-challenge")
    return tabs


def versions(page):
    """The code in the editor, and in each earlier version."""
    earlier = page.locator(".earlier pre").all_text_contents()
    return {text.strip() for text in (page.locator("[name=code]").input_value(), *earlier)}


def test_two_tabs_keep_both_versions_and_either_can_be_restored(page, tour):
    a, b = two_tabs(page, tour)
    with saved(a):
        type_code(a, "a = 1")
    type_code(b, "b = 1")
    expect(b.locator(".block-notice")).to_contain_text("had saved a different version")
    b.set_viewport_size({"width": 1280, "height": 400})
    b.locator(".editor").evaluate("editor => editor.scrollIntoView()")
    expect(b.locator(".block-notice")).to_be_in_viewport()
    expect(b.locator(".earlier pre")).to_have_text("a = 1")

    type_code(a, "a = 2")
    expect(a.locator(".earlier pre")).to_have_text(["b = 1", "a = 1"])
    b.reload()
    expect_code(b, "a = 2")
    b.get_by_text("Earlier versions (2)").click()
    button(b, "Restore").first.click()
    expect_code(b, "b = 1")
    a.reload()
    expect_code(a, "b = 1")
    assert versions(a) == {"a = 1", "a = 2", "b = 1"}


def test_two_tabs_that_are_closed_while_offline_both_keep_their_code(page, tour):
    context, tabs = page.context, two_tabs(page, tour)
    context.set_offline(True)
    for tab, code in zip(tabs, ("a = 1", "b = 1"), strict=True):
        type_code(tab, code)
        expect(tab.locator(".block-notice")).to_contain_text("could not be reached")
        tab.close()
    context.set_offline(False)
    again = context.new_page()
    again.goto(tour.url)
    until(again, lambda: not again.evaluate("localStorage.length"))
    open_section(again, tour, "first-challenge")
    assert versions(again) == {"a = 1", "b = 1"}


def test_a_tab_that_comes_back_online_does_not_displace_later_work(new_page, tour):
    laptop, phone = new_page(), new_page()
    open_section(laptop, tour, "first-challenge")
    phone.context.add_cookies(laptop.context.cookies())
    open_section(phone, tour, "first-challenge")
    laptop.context.set_offline(True)
    type_code(laptop, "offline = 1")
    expect(laptop.locator(".block-notice")).to_contain_text("could not be reached")
    with saved(phone):
        type_code(phone, "later = 1")
    laptop.context.set_offline(False)
    expect(laptop.locator(".block-notice")).to_contain_text("A newer version was saved")
    laptop.reload()
    expect_code(laptop, "later = 1")
    assert versions(laptop) == {"later = 1", "offline = 1"}


def test_a_tab_made_for_someone_else_says_so_and_keeps_its_text(new_page, tour):
    page, other = new_page(), new_page()
    for each in (page, other):
        open_section(each, tour, "first-challenge")
    page.context.add_cookies(other.context.cookies())
    type_code(page, "mine = 1")
    expect(page.locator(".block-notice")).to_contain_text("nothing was saved")
    expect_code(page, "mine = 1")
    assert "mine" not in other.request.get(f"{tour.url}/me/data.json").text()


def test_a_request_that_hangs_is_reported_as_slow(page, tour):
    page.clock.install()
    open_section(page, tour, "first-challenge")
    held = hold(page, lambda request: True)
    button(page, "Submit").click()
    until(page, lambda: held)
    page.clock.run_for(6_000)
    expect(page.locator(".block-notice")).to_contain_text("Still waiting")
    page.clock.run_for(60_000)
    expect(page.locator(".block-notice")).to_contain_text("could not be reached")
    page.get_by_role("link", name="A long read").click()
    page.clock.run_for(6_000)
    expect(page.locator("#_banner")).to_contain_text("Still waiting")


def test_a_double_click_makes_one_attempt(page, tour):
    open_section(page, tour, "questions")
    page.get_by_label("Your answer").fill("0.3")
    button(page.locator("#third"), "Check answer").dblclick(delay=60)
    expect_verdict(page, "incorrect")
    page.wait_for_load_state("networkidle")
    lessons = page.request.get(f"{tour.url}/me/data.json").json()["lessons"]
    assert len(lessons["tour"]["blocks"]["third"]["attempts"]) == 1


def test_a_slow_reply_does_not_undo_later_typing(page, tour):
    open_section(page, tour, "questions")
    held = hold(page, lambda request: "action=check" in (request.post_data or ""))
    field = page.get_by_label("Your answer")
    field.fill("0.3")
    field.press("Enter")
    field.fill("0.33")
    field.blur()
    until(page, lambda: held)
    held[0].continue_()
    expect_verdict(page, "incorrect")
    expect(field).to_have_value("0.33")
    expect(page.locator(".verdict")).to_have_class("verdict outdated")


def test_a_slow_run_says_so_and_its_results_go_out_of_date(page, tour):
    open_section(page, tour, "first-challenge")
    held = hold(page, lambda request: "action=run" in (request.post_data or ""))
    button(page, "Run").click()
    until(page, lambda: held)
    words = page.locator(".reset").evaluate("span => getComputedStyle(span, '::before').content")
    assert "Running" in words
    held[0].continue_()
    expect(page.locator(".ran")).to_have_class("ran")
    type_code(page, "oops")
    expect(page.locator(".ran")).to_have_class("ran outdated")

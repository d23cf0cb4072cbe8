"""Typed work survives whatever happens next."""

from playwright.sync_api import expect

from tests.browser.helpers import (
    LESSON,
    button,
    expect_section,
    expect_verdict,
    hold,
    open_section,
    until,
)


def type_code(page, code):
    page.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(code)


def expect_code(page, code):
    expect(page.locator(".cm-content")).to_have_text(code)


def saved(page):
    return page.expect_response(lambda response: response.status == 204)


def test_a_draft_survives_leaving_at_once(page, site):
    open_section(page, site, "challenge-report")
    type_code(page, "x = 1")
    button(page, "Next").click()
    expect_section(page, 12)
    page.keyboard.press("ArrowLeft")
    expect_section(page, 11)
    expect_code(page, "x = 1")


def test_a_draft_survives_closing_the_tab(page, site):
    open_section(page, site, "challenge-report")
    type_code(page, "x = 2")
    context = page.context
    page.close()
    again = context.new_page()
    again.goto(site.url + LESSON)
    expect_code(again, "x = 2")


def test_place_answers_and_drafts_survive_a_new_browser_and_a_new_server(new_page, serve):
    page, first = new_page(), serve()
    open_section(page, first, "questions")
    page.get_by_label("Your answer").fill("0.3")
    page.get_by_label("Your answer").press("Enter")
    expect_verdict(page, "incorrect")
    with saved(page):
        page.get_by_label("Two models can make").check()
    cookies = [cookie for cookie in page.context.cookies() if cookie["expires"] > 0]
    page.close()
    first.process.kill()

    page = new_page()
    page.context.add_cookies(cookies)
    page.goto(serve().url + LESSON)
    expect_section(page, 10)
    expect(page.get_by_label("Your answer")).to_have_value("0.3")
    expect(page.get_by_label("Two models can make")).to_be_checked()
    expect_verdict(page, "incorrect")


def test_submit_with_the_server_down_says_so_and_loses_nothing(page, serve):
    first = serve()
    open_section(page, first, "challenge-report")
    first.stop()
    type_code(page, "x = 3")
    button(page, "Submit").click()
    expect(page.locator(".block-notice")).to_contain_text("could not be reached")
    expect_code(page, "x = 3")
    context = page.context
    page.close()

    page = context.new_page()
    second = serve(port=first.port)
    with saved(page):
        open_section(page, second, "challenge-report")
    expect_code(page, "x = 3")
    expect(page.locator("[data-verdict]")).to_have_count(0)


def two_tabs(page, site):
    tabs = page, page.context.new_page()
    for tab in tabs:
        open_section(tab, site, "challenge-report")
    return tabs


def versions(page):
    """The code in the editor, and in each earlier version."""
    earlier = page.locator(".earlier pre").all_text_contents()
    return {text.strip() for text in (page.locator("[name=code]").input_value(), *earlier)}


def test_two_tabs_keep_both_versions_and_either_can_be_restored(page, site):
    a, b = two_tabs(page, site)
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


def test_two_tabs_that_are_closed_while_offline_both_keep_their_code(page, site):
    context, tabs = page.context, two_tabs(page, site)
    context.set_offline(True)
    for tab, code in zip(tabs, ("a = 1", "b = 1"), strict=True):
        type_code(tab, code)
        expect(tab.locator(".block-notice")).to_contain_text("could not be reached")
        tab.close()
    context.set_offline(False)
    again = context.new_page()
    again.goto(site.url)
    until(again, lambda: not again.evaluate("localStorage.length"))
    open_section(again, site, "challenge-report")
    assert versions(again) == {"a = 1", "b = 1"}


def test_a_tab_that_comes_back_online_does_not_displace_later_work(new_page, site):
    laptop, phone = new_page(), new_page()
    open_section(laptop, site, "challenge-report")
    phone.context.add_cookies(laptop.context.cookies())
    open_section(phone, site, "challenge-report")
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


def test_a_tab_made_for_someone_else_says_so_and_keeps_its_text(new_page, site):
    page, other = new_page(), new_page()
    for each in (page, other):
        open_section(each, site, "challenge-report")
    page.context.add_cookies(other.context.cookies())
    type_code(page, "mine = 1")
    expect(page.locator(".block-notice")).to_contain_text("nothing was saved")
    expect_code(page, "mine = 1")
    assert "mine" not in other.request.get(f"{site.url}/me/data.json").text()


def test_a_request_that_hangs_is_said_to_be_slow(page, site):
    page.clock.install()
    open_section(page, site, "challenge-report")
    held = hold(page, lambda request: True)
    button(page, "Submit").click()
    until(page, lambda: held)
    page.clock.run_for(6_000)
    expect(page.locator(".block-notice")).to_contain_text("Still waiting")
    page.clock.run_for(60_000)
    expect(page.locator(".block-notice")).to_contain_text("could not be reached")
    page.get_by_role("link", name="Correcting a model").click()
    page.clock.run_for(6_000)
    expect(page.locator("#_banner")).to_contain_text("Still waiting")


def test_a_double_click_makes_one_attempt(page, site):
    open_section(page, site, "questions")
    page.get_by_label("Your answer").fill("0.3")
    button(page.locator("#five-sensors"), "Check answer").dblclick(delay=60)
    expect_verdict(page, "incorrect")
    page.wait_for_load_state("networkidle")
    lessons = page.request.get(f"{site.url}/me/data.json").json()["lessons"]
    assert len(lessons["calibration"]["blocks"]["five-sensors"]["attempts"]) == 1


def test_a_slow_reply_does_not_undo_later_typing(page, site):
    open_section(page, site, "questions")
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


def test_a_slow_run_says_so_and_its_results_go_out_of_date(page, site):
    open_section(page, site, "challenge-report")
    held = hold(page, lambda request: "action=run" in (request.post_data or ""))
    button(page, "Run").click()
    until(page, lambda: held)
    words = page.locator(".reset").evaluate("span => getComputedStyle(span, '::before').content")
    assert "Running" in words
    held[0].continue_()
    expect(page.locator(".ran")).to_have_class("ran")
    type_code(page, "oops")
    expect(page.locator(".ran")).to_have_class("ran outdated")


def test_an_audit_survives_turning_the_page_and_still_works(page, site):
    page.goto(f"{site.url}/lessons/audit/your-model", wait_until="networkidle")
    page.locator("[name=pasted]").fill("p,y\n0.2,0\n0.9,1")
    button(page, "Continue").click()
    expect(button(page, "Audit")).to_be_visible()
    button(page, "Previous").click()
    expect(page.locator("#_counter")).to_have_text("5 / 6")
    page.go_back()
    button(page, "Audit").click()
    expect(page.get_by_text("2 rows used").first).to_be_visible()

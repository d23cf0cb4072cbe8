"""Figures and the audit in a real browser."""

import os
import random

import pytest
from playwright.sync_api import expect

from app.calibration import limits
from app.files import LESSONS
from tests.browser.helpers import button, hold, until
from tests.browser.test_firefox import firefox  # noqa: F401
from tests.support import assert_accessible
from tests.tables.test_workbooks import book_of

PREDICTIONS = LESSONS / "audit" / "predictions.csv"
CLIPPED_OR_TINY_TEXT = """() => [...document.querySelectorAll(".chart text")].filter((text) => {
    const box = text.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth || box.height < 11);
}).map((text) => text.textContent)"""


def visit(page, site, path):
    page.goto(f"{site.url}/lessons/{path}", wait_until="networkidle")


def audit_file(page, path):
    page.get_by_label("Choose a CSV file").set_input_files(path)
    expect(page.get_by_role("heading", name="Confirm the columns")).to_be_visible()
    button(page, "Audit").click()


def test_arrow_keys_move_a_slider_and_the_figure_follows(page, site):
    visit(page, site, "calibration/repeated-predictions")
    page.get_by_text("The numbers").click()
    slider = page.get_by_label("Number of bins")
    slider.focus()
    for _ in range(7):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".figure-words")).to_contain_text("in 12 bins")
    expect(slider).to_be_focused()
    expect(slider).to_have_value("12")
    expect(page.locator(".figure tbody tr").last).to_be_visible()
    page.get_by_text("Link to this view").click()
    expect(page.get_by_label("Number of bins")).to_have_value("12")


def test_fitting_moves_the_slider(page, site):
    visit(page, site, "audit/temperature")
    page.get_by_role("slider").fill("2")
    expect(page.get_by_text("At temperature 2,")).to_be_visible()
    button(page, "Fit it for me").click()
    expect(page.get_by_role("slider")).to_have_value("3.35")


def test_the_simulator_works_by_keyboard_alone(page, site):
    visit(page, site, "calibration/noisy-bins")
    page.get_by_label("Your guess").fill("5")
    page.keyboard.press("Enter")
    expect(button(page, "A thousand groups")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".tiles")).to_contain_text("18.08%")
    page.get_by_label("Group size").press("ArrowRight")
    expect(page.locator(".figure-words")).to_contain_text("groups of 6")
    assert_accessible(page)


def test_figures_and_the_audit_work_without_javascript(new_page, site):
    page = new_page(java_script_enabled=False)
    visit(page, site, "audit/two-models")
    page.get_by_label("Equal count").check()
    button(page, "Redraw").click()
    expect(page.locator(".figure-words")).to_contain_text("10 bins of 120 each")
    visit(page, site, "audit/your-model")
    page.get_by_label("Choose a CSV file").set_input_files(PREDICTIONS)
    button(page, "Continue").click()
    page.get_by_label("Probability", exact=True).select_option(label="network")
    button(page, "Audit").click()
    expect(page.get_by_role("heading", name="Overconfident")).to_be_visible()


@pytest.mark.parametrize(
    "path",
    [
        "audit/two-models?block=both-diagrams&bins=20",
        "audit/line-up?block=network-line-up&pick=2",
        "audit/three-parts",
        "audit/temperature?block=network-temperature&action=fit",
        "calibration/noisy-bins?block=truthful-groups&action=many&guess=5&size=50",
    ],
)
def test_a_figure_is_legible_and_accessible_on_a_small_phone(new_page, site, path):
    page = new_page(viewport={"width": 320, "height": 640})
    visit(page, site, path)
    page.get_by_text("The numbers").first.click()
    assert page.evaluate(CLIPPED_OR_TINY_TEXT) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert_accessible(page)


def test_a_file_is_chosen_once_audited_twice_and_downloaded(page, site):
    visit(page, site, "audit/your-model")
    audit_file(page, PREDICTIONS)
    expect(page.get_by_role("heading", name="No clear miscalibration")).to_be_focused()
    page.get_by_label("Group (optional)").select_option(label="ink")
    expect(page.get_by_text("You have changed something")).to_be_visible()
    button(page, "Audit").click()
    expect(page.get_by_text("Probabilities too low")).to_be_visible()
    expect(page.get_by_text("You have changed something")).to_be_hidden()
    assert_accessible(page)
    with page.expect_download() as figure:
        page.get_by_text("Download the figure").click()
    assert figure.value.path().read_text("utf-8").startswith("<svg xmlns")
    assert "heavy" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_a_file_corrected_on_disk_is_asked_for_again_and_the_columns_stay(page, site, tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("p,q,y\n0.8,0.7,1\n0.3,7x,0\n")
    visit(page, site, "audit/your-model")
    page.get_by_label("Choose a CSV file").set_input_files(file)
    page.get_by_label("Probability", exact=True).select_option(label="q")
    button(page, "Audit").click()
    expect(page.locator("#own-audit--error")).to_contain_text("row 3 has “7x”")
    file.write_text("p,q,y\n0.8,0.7,1\n0.3,0.2,0\n0.3,0.2,0\n")
    os.utime(file, (0, 1e9))
    button(page, "Audit").click()
    expect(page.locator(".block-audit")).to_contain_text("Choose the file again")
    page.get_by_label("Choose a CSV file").set_input_files(file)
    expect(page.locator("#own-audit--error")).to_be_hidden()
    button(page, "Audit").click()
    expect(page.locator(".audit-result")).to_contain_text("3 rows used")
    expect(page.locator(".audit-result")).to_contain_text("“q” against “y”")


def test_firefox_also_asks_again_for_a_corrected_file(firefox, site, tmp_path):  # noqa: F811
    file = tmp_path / "mine.csv"
    file.write_text("p,y\n0.8,1\n0.3,0\n")
    firefox.send("Navigate", url=f"{site.url}/lessons/audit/your-model")
    firefox.type("input[type=file]", str(file))
    assert firefox.find("h2", "Confirm the columns")
    file.write_text("p,y\n0.8,1\n0.3,0\n0.5,1\n")
    firefox.click(".block-audit button", "Audit")
    assert firefox.find(".notice", "Choose the file again")


def test_a_large_workbook_is_sent_whole_and_its_sheet_is_chosen(page, site, tmp_path):
    book, rng = book_of(["Notes"]), random.Random(0)
    sheet = book.create_sheet("Results")
    for row in [["p", "y", "note"], *([0.5, i % 2, rng.randbytes(9000).hex()] for i in range(80))]:
        sheet.append(row)
    book.save(tmp_path / "mine.xlsx")
    visit(page, site, "audit/your-model")
    page.get_by_label("Choose a CSV file").set_input_files(tmp_path / "mine.xlsx")
    page.get_by_label("Sheet").select_option("Results")
    button(page, "Continue").click()
    button(page, "Audit").click()
    expect(page.locator(".audit-result")).to_contain_text("80 rows used")


def test_pasted_columns_stay_through_a_refusal(page, site):
    visit(page, site, "audit/your-model")
    pasted = "p\ty\n0,8\t1\n0,3\t0\n0,5\t0,5\n"
    page.get_by_label("Or paste columns").fill(pasted)
    button(page, "Continue").click()
    button(page, "Audit").click()
    button(page, "Leave out this row").click()
    expect(page.locator(".audit-result")).to_contain_text("2 rows used")
    expect(page.get_by_label("Or paste columns")).to_have_value(pasted)


@pytest.mark.parametrize(("encoding", "rows"), [("utf-8", 1_000_000), ("utf-16", 100_000)])
def test_a_big_upload_shows_progress(page, site, tmp_path, encoding, rows):
    file = tmp_path / "big.csv"
    file.write_text("é,p,y\n" + "ü,0.25,0\nü,0.75,1\n" * (rows // 2), encoding)
    visit(page, site, "audit/your-model")
    page.locator(".upload").evaluate("""(status) => new MutationObserver(() => {
        if (!status.hidden) window.said = status.textContent;
    }).observe(status, {subtree: true, childList: true})""")
    audit_file(page, file)
    expect(page.locator(".audit-result")).to_contain_text(f"{rows:,} rows used")
    assert page.evaluate("window.said") == "Computing…"
    expect(page.locator(".upload")).to_be_hidden()


def test_a_lost_connection_keeps_the_file_for_another_try(page, site):
    visit(page, site, "audit/your-model")
    held = hold(page, lambda request: "block=" in request.url and not held)
    page.get_by_label("Choose a CSV file").set_input_files(PREDICTIONS)
    until(page, lambda: held)
    held[0].abort()
    expect(page.get_by_text("could not be reached")).to_be_visible()
    button(page, "Continue").click()
    expect(page.get_by_role("heading", name="Confirm the columns")).to_be_visible()


def test_a_file_past_the_limit_is_never_sent(page, site, tmp_path):
    file = tmp_path / "huge.csv"
    file.touch()
    os.truncate(file, limits.MAX_BYTES + 1)
    visit(page, site, "audit/your-model")
    sent = hold(page, lambda request: "block=" in request.url)
    page.get_by_label("Choose a CSV file").set_input_files(file)
    expect(page.get_by_text("which is the limit")).to_be_visible()
    assert not sent

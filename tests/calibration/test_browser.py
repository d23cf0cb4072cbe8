"""Figures and the audit in a real browser."""

import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from app.calibration import limits
from tests.browser.firefox import firefox  # noqa: F401
from tests.browser.helpers import NARROW, assert_fits, button, hold, open_section, until
from tests.support import assert_accessible, running_server
from tests.tables.test_workbooks import book_of

CLIPPED_OR_TINY_TEXT = """() => [...document.querySelectorAll(".chart text")].filter((text) => {
    const box = text.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth || box.height < 11);
}).map((text) => text.textContent)"""


@pytest.fixture(scope="module")
def predictions(tmp_path_factory):
    """A file in the folder of these tests' lesson.

    `fair` is calibrated overall, but too high in the north and too low in the south. `sure` has
    three times its log-odds, so the best temperature is near 3.
    """
    folder = tmp_path_factory.mktemp("lessons") / "figures"
    folder.mkdir()
    shutil.copy(Path(__file__).with_name("figures.yaml"), folder / "lesson.yaml")
    rng, lines = np.random.default_rng(0), ["fair,sure,outcome,region"]
    for region, bias in [("north", -0.1), ("south", 0.1)] * 600:
        fair = rng.uniform(0.1, 0.9)
        sure = 1 / (1 + (1 / fair - 1) ** 3)
        lines.append(f"{fair},{sure},{int(rng.random() < fair + bias)},{region}")
    (folder / "predictions.csv").write_text("\n".join(lines))
    return folder / "predictions.csv"


@pytest.fixture(scope="module")
def server(predictions):
    with running_server(predictions.parents[1]) as server:
        yield server


def visit(page, server, name):
    open_section(page, server, name, lesson="figures")


def audit_file(page, path):
    page.get_by_label("Choose a CSV file").set_input_files(path)
    expect(page.get_by_role("heading", name="Confirm the columns")).to_be_visible()
    button(page, "Audit").click()


def test_arrow_keys_move_a_slider_and_the_figure_follows(page, server):
    visit(page, server, "diagram")
    page.get_by_text("The numbers").click()
    slider = page.get_by_label("Number of bins")
    slider.focus()
    for _ in range(7):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".figure-words")).to_contain_text("in 12 bins")
    expect(slider).to_be_focused()
    expect(slider).to_have_value("12")
    assert page.url.endswith("/diagram")  # The arrow keys did not turn the page.
    expect(page.locator(".figure tbody tr").last).to_be_visible()
    page.get_by_text("Link to this view").click()
    expect(page.get_by_label("Number of bins")).to_have_value("12")


def test_fitting_moves_the_slider(page, server):
    visit(page, server, "temperature")
    page.get_by_role("slider").fill("2")
    expect(page.get_by_text("At temperature 2,")).to_be_visible()
    button(page, "Fit it for me").click()
    expect(page.get_by_role("slider")).to_have_value("2.65")


def test_the_simulator_works_by_keyboard_alone(page, server):
    visit(page, server, "chance")
    page.get_by_label("Your guess").fill("5")
    page.keyboard.press("Enter")
    expect(button(page, "A thousand groups")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".tiles")).to_contain_text("18.08%")
    page.get_by_label("Group size").press("ArrowRight")
    expect(page.locator(".figure-words")).to_contain_text("groups of 6")
    assert_accessible(page)


def test_figures_and_the_audit_work_without_javascript(new_page, server, predictions):
    page = new_page(java_script_enabled=False)
    visit(page, server, "two-models")
    page.get_by_label("Equal count").check()
    button(page, "Redraw").click()
    expect(page.locator(".figure-words")).to_contain_text("10 bins of 120 each")
    visit(page, server, "audit")
    page.get_by_label("Choose a CSV file").set_input_files(predictions)
    button(page, "Continue").click()
    page.get_by_label("Probability", exact=True).select_option(label="sure")
    button(page, "Audit").click()
    expect(page.get_by_role("heading", name="Overconfident")).to_be_visible()


@pytest.mark.parametrize(
    "path",
    [
        "two-models?block=both-diagrams&bins=20",
        "line-up?block=sure-line-up&pick=2",
        "diagram",
        "temperature?block=sure-temperature&action=fit",
        "chance?block=truthful-groups&action=many&guess=5&size=50",
    ],
)
def test_a_figure_is_legible_and_accessible_on_a_small_phone(new_page, server, path):
    page = new_page(viewport=NARROW)
    visit(page, server, path)
    page.get_by_text("The numbers").first.click()
    assert page.evaluate(CLIPPED_OR_TINY_TEXT) == []
    assert_fits(page)
    assert_accessible(page)


def test_a_file_is_chosen_once_audited_twice_and_downloaded(page, server, predictions):
    visit(page, server, "audit")
    audit_file(page, predictions)
    expect(page.get_by_role("heading", name="No clear miscalibration")).to_be_focused()
    page.get_by_label("Group (optional)").select_option(label="region")
    expect(page.get_by_text("You have changed something")).to_be_visible()
    button(page, "Audit").click()
    expect(page.get_by_text("Probabilities too low")).to_be_visible()
    expect(page.get_by_text("You have changed something")).to_be_hidden()
    assert_accessible(page)
    with page.expect_download() as figure:
        page.get_by_text("Download the figure").click()
    assert figure.value.path().read_text("utf-8").startswith("<svg xmlns")
    assert "north" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_a_file_corrected_on_disk_is_asked_for_again_and_the_columns_stay(page, server, tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("p,q,y\n0.8,0.7,1\n0.3,7x,0\n")
    visit(page, server, "audit")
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


def test_firefox_also_asks_again_for_a_corrected_file(firefox, server, tmp_path):  # noqa: F811
    file = tmp_path / "mine.csv"
    file.write_text("p,y\n0.8,1\n0.3,0\n")
    firefox.send("Navigate", url=f"{server.url}/lessons/figures/audit")
    firefox.type("input[type=file]", str(file))
    assert firefox.find("h2", "Confirm the columns")
    file.write_text("p,y\n0.8,1\n0.3,0\n0.5,1\n")
    firefox.click(".block-audit button", "Audit")
    assert firefox.find(".notice", "Choose the file again")


def test_a_large_workbook_is_sent_whole_and_its_sheet_is_chosen(page, server, tmp_path):
    book, rng = book_of(["Notes"]), random.Random(0)
    sheet = book.create_sheet("Results")
    for row in [["p", "y", "note"], *([0.5, i % 2, rng.randbytes(9000).hex()] for i in range(80))]:
        sheet.append(row)
    book.save(tmp_path / "mine.xlsx")
    visit(page, server, "audit")
    page.get_by_label("Choose a CSV file").set_input_files(tmp_path / "mine.xlsx")
    page.get_by_label("Sheet").select_option("Results")
    button(page, "Continue").click()
    button(page, "Audit").click()
    expect(page.locator(".audit-result")).to_contain_text("80 rows used")


def test_pasted_columns_stay_through_a_refusal(page, server):
    visit(page, server, "audit")
    pasted = "p\ty\n0,8\t1\n0,3\t0\n0,5\t0,5\n"
    page.get_by_label("Or paste columns").fill(pasted)
    button(page, "Continue").click()
    button(page, "Audit").click()
    button(page, "Leave out this row").click()
    expect(page.locator(".audit-result")).to_contain_text("2 rows used")
    expect(page.get_by_label("Or paste columns")).to_have_value(pasted)


@pytest.mark.parametrize(("encoding", "rows"), [("utf-8", 1_000_000), ("utf-16", 100_000)])
def test_a_big_upload_says_that_it_is_being_sent(page, server, tmp_path, encoding, rows):
    file = tmp_path / "big.csv"
    file.write_text("é,p,y\n" + "ü,0.25,0\nü,0.75,1\n" * (rows // 2), encoding)
    visit(page, server, "audit")
    held = hold(page, lambda request: "block=" in request.url)
    page.get_by_label("Choose a CSV file").set_input_files(file)
    until(page, lambda: held)
    held.pop().continue_()
    button(page, "Audit").click()
    until(page, lambda: held)
    expect(page.locator(".upload")).to_be_in_viewport()
    expect(page.locator(".upload")).to_have_text("Sending and computing…")
    held.pop().continue_()
    expect(page.locator(".audit-result")).to_contain_text(f"{rows:,} rows used")
    expect(page.locator(".upload")).to_be_hidden()


def test_a_lost_connection_keeps_the_file_for_another_try(page, server, predictions):
    visit(page, server, "audit")
    held = hold(page, lambda request: "block=" in request.url and not held)
    page.get_by_label("Choose a CSV file").set_input_files(predictions)
    until(page, lambda: held)
    held[0].abort()
    expect(page.get_by_text("could not be reached")).to_be_visible()
    button(page, "Continue").click()
    expect(page.get_by_role("heading", name="Confirm the columns")).to_be_visible()


def test_a_file_past_the_limit_is_never_sent(page, server, tmp_path):
    file = tmp_path / "huge.csv"
    file.touch()
    os.truncate(file, limits.MAX_BYTES + 1)
    visit(page, server, "audit")
    sent = hold(page, lambda request: "block=" in request.url)
    page.get_by_label("Choose a CSV file").set_input_files(file)
    expect(page.get_by_text("which is the limit")).to_be_visible()
    assert not sent


def test_an_audit_survives_turning_the_page_and_still_works(page, server):
    visit(page, server, "audit")
    page.locator("[name=pasted]").fill("p,y\n0.2,0\n0.9,1")
    button(page, "Continue").click()
    expect(button(page, "Audit")).to_be_visible()
    button(page, "Previous").click()
    expect(page.locator("#_counter")).to_have_text("5 / 6")
    page.go_back()
    button(page, "Audit").click()
    expect(page.get_by_text("2 rows used").first).to_be_visible()

"""The whole lesson in Firefox."""

from tests.browser.firefox import RIGHT, SELECT_ALL, firefox  # noqa: F401
from tests.browser.helpers import LESSON, PLANETS, SECTIONS, SOLUTIONS


def test_the_lesson_can_be_finished_in_firefox(firefox, tour):  # noqa: F811
    def turn_to(number):
        firefox.type("h1", RIGHT)
        assert firefox.find("#_counter", f"{number} / 8")
        assert firefox.find(f"#_outline :not(.new) > [href={SECTIONS[number - 1]}]")

    firefox.send("SetWindowRect", width=1280, height=900)
    firefox.send("Navigate", url=tour.url + LESSON)
    turn_to(2)
    firefox.click("button", "Show all")
    assert firefox.find(".step-count", "Step 3 of 3")
    turn_to(3)
    firefox.type("[name=in-y]", SELECT_ALL, "1 1 1 1")
    assert firefox.find("output", "[[0.8, 1], 0.04]")
    for number in range(4, 6):
        turn_to(number)
    firefox.click("button", "Run")
    assert firefox.find("samp", "16")

    turn_to(6)
    for label in ("Paris", *PLANETS):
        firefox.click("label", label)
    firefox.type(".answer input", "0.33")
    for block in ("capital", "third", "planets"):
        firefox.click(f"#{block} button", "Check answer")
        assert firefox.find(f"#{block} [data-verdict=correct]")

    for number, code in enumerate(SOLUTIONS, 7):
        turn_to(number)
        firefox.click(".cm-content")
        firefox.type(".cm-content", SELECT_ALL, code)
        firefox.click("button", "Submit")
        assert firefox.find("[data-verdict=correct]")
    assert firefox.find("#_summary", "You have finished this lesson")
    firefox.send("Back")
    assert firefox.find("#_counter", "7 / 8")

import re

import pytest

from app.blocks.base import Attempt, Fields
from app.blocks.question import token
from app.content.errors import LessonError
from app.loader.load import load_lesson
from tests.lessons import Learner, lesson_with, text_of, verdict_in

CHOICE = """
- type: choice
  id: q
  prompt: Which?
  options:
    - {id: cat, text: A cat, feedback: FELINE}
    - {id: dog, text: A dog}
    - {id: eel, text: An eel, feedback: FISHY}
  answer: dog
  explanation: BECAUSE
"""
SEVERAL = CHOICE.replace("choice", "several").replace("answer: dog", "answer: [cat, dog]")
NUMBER = """
- type: number
  id: q
  prompt: How far?
  answer: 0.33
  tolerance: 0.005
  unit: km
  slips: [{answer: 0.3, feedback: THE GAP}]
  feedback: OTHERWISE
"""
DRAWN = """
- type: number
  id: q
  draw: {a: 'integers(1, 4)', b: 'integers(1, 500)'}
  prompt: What is {= a } times {= b }?
  answer: a * b
  slips: [{answer: b, feedback: 'You forgot the {= a }.'}]
"""
TEXT = """
- type: text
  id: q
  prompt: Who?
  answer: [Brier, Glenn Brier]
  slips: [{answer: Platt, feedback: SCALING}]
"""
ORDER = "- {type: order, id: q, prompt: Sort., steps: [First, Second, Third]}"
IN_ORDER = [token(step) for step in ("First", "Second", "Third")]


@pytest.fixture
def app_with(make_app, write_lesson):
    return lambda blocks: make_app(write_lesson(lesson_with(blocks)))


@pytest.fixture
def learner_at(app_with):
    return lambda blocks: Learner(app_with(blocks))


@pytest.fixture
def question(write_lesson):
    """The block `q`, read from a lesson of these blocks."""
    return lambda *lesson: load_lesson(write_lesson(lesson_with(*lesson)) / "demo").graded["q"]


def is_right(question, typed):
    return question.regrade(Attempt(typed, False), None).correct


def test_a_wrong_option_gets_its_own_feedback_and_another_try(learner_at):
    learner = learner_at(CHOICE)
    assert not re.search("FELINE|FISHY|BECAUSE", learner.page())
    wrong = learner.pick("q", "A cat")
    assert (verdict_in(wrong), re.findall("FELINE|FISHY|BECAUSE", wrong)) == (
        "incorrect",
        ["FELINE"],
    )
    right = learner.pick("q", "A dog")
    assert (verdict_in(right), re.findall("FELINE|FISHY|BECAUSE", right)) == (
        "correct",
        ["BECAUSE"],
    )
    assert learner.progress("q").saved["q"].attempts == 2


def test_ticking_every_radio_button_is_no_answer(learner_at):
    assert verdict_in(learner_at(CHOICE).pick("q", "A cat", "A dog")) == "invalid"


@pytest.mark.parametrize(
    ("picked", "verdict", "words"),
    [
        (["A cat", "A dog"], "correct", "BECAUSE"),
        (["A cat"], "incorrect", "there is one more"),
        (["A cat", "A dog", "An eel"], "incorrect", "FISHY"),
        ([], "invalid", "Pick an answer"),
    ],
)
def test_several_choices_need_the_exact_set(learner_at, picked, verdict, words):
    page = learner_at(SEVERAL).pick("q", *picked)
    assert verdict_in(page) == verdict
    assert words in page


def test_shuffled_options_differ_between_learners_and_stay_for_one(app_with):
    app = app_with(CHOICE + "  shuffle: true")
    learners = [Learner(app) for _ in range(20)]
    orders = [tuple(learner.form("q").options) for learner in learners]
    assert len(set(orders)) > 1
    assert orders == [tuple(learner.form("q").options) for learner in learners]


@pytest.mark.parametrize(
    ("typed", "verdict", "words"),
    [
        ("0,33", "correct", "Correct"),
        ("33 %", "correct", "Correct"),
        ("0.335 km", "correct", "Correct"),
        ("0.3351", "incorrect", "OTHERWISE"),
        ("3/10", "incorrect", "THE GAP"),
        ("1,000", "invalid", "1000 or 1.000"),
        ("<script>{{ 7*7 }}", "invalid", "“<script>{{ 7*7 }}” is not a number"),
    ],
)
def test_a_number_is_judged_as_it_was_meant(learner_at, typed, verdict, words):
    learner = learner_at(NUMBER)
    page = learner.answer("q", typed)
    assert verdict_in(page) == verdict
    assert words in text_of(page)
    assert learner.form("q").fields["answer"] == [typed]
    assert learner.progress("q").saved["q"].attempts == (verdict != "invalid")


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("1.602e-19", "1.602 × 10⁻¹⁹", ["0", "1.6e-19", "-1.602e-19", "1e-16"]),
        ("6.62607015e-34", "6.626 070 15e-34", ["0", "6.626e-34"]),
        ("3 * 1.602e-19", "4.806e-19", ["0"]),
        ("1.602e-19 - 1.5e-19", "1.02e-20", ["0"]),
        ("1.5e-6", "0.0000015", ["0.000002"]),
        ("0.5 ** 70\n  tolerance: 1e-24", "8.47e-22", ["0", "8e-22"]),
        ("1.000001 - 1", "0.000001", ["0", "0.0000011"]),
        ("0", "0.0", ["1e-16"]),
        ("0.1 + 0.2 - 0.3", "0", ["1e-15"]),
        ("sin(pi)", "0", ["1e-15"]),
        ("2 ** 45", "35184372088832", ["35184372088831"]),
        ("6.022 * 10 ** 23", "6.022e23", ["6.02e23"]),
        ("80\n  unit: '%'", "８０％", ["0.8"]),
        ("5\n  unit: µm / s", "5 μm/s", ["6 μm/s"]),
    ],
)
def test_a_number_is_judged_at_its_own_scale(question, key, right, wrong):
    block = question(f"- type: number\n  id: q\n  prompt: How much?\n  answer: {key}")
    assert [typed for typed in (right, *wrong) if is_right(block, typed)] == [right]


@pytest.mark.parametrize(("key", "advice"), [("1 / 3", "0.005"), ("1e-19 / 3", "5e-22")])
def test_an_answer_that_nobody_can_type_needs_a_tolerance_of_its_size(question, key, advice):
    with pytest.raises(LessonError, match=f"tolerance: {advice}”"):
        question(f"- {{type: number, id: q, prompt: How much, answer: {key}}}")


def test_each_learner_draws_fair_numbers_of_their_own(app_with):
    app, drawn = app_with(DRAWN), set()
    for learner in (Learner(app) for _ in range(12)):
        a, b = map(int, re.search(r"What is (\d+) times (\d+)", learner.page()).groups())
        assert a != 1, "With a = 1 the slip is the answer."
        assert f"You forgot the {a}." in learner.answer("q", str(b))
        assert verdict_in(learner.answer("q", str(a * b))) == "correct"
        assert "What is … times …?" in learner.page(), "The summary names nobody's numbers."
        drawn.add((a, b))
    assert len(drawn) > 1


def test_a_title_cannot_use_a_drawn_value(question):
    with pytest.raises(LessonError, match="cannot use a drawn value"):
        question(DRAWN + "  title: Times {= a }")


def test_a_draw_that_a_text_cannot_show_is_drawn_again(app_with):
    app = app_with(DRAWN.replace("What is", "Given {= 1 / (b % 10) }, what is"))
    assert all("Given" in Learner(app).page() for _ in range(60))


def test_a_verdict_is_not_shown_beside_other_numbers(app_with, write_lesson):
    learner = Learner(app := app_with(DRAWN))
    assert verdict_in(learner.answer("q", "0")) == "incorrect"
    write_lesson(lesson_with(DRAWN.replace("1, 500", "600, 700")))
    app.extensions["services"].library.refresh()
    assert verdict_in(learner.page()) is None


def test_an_answer_to_other_numbers_costs_no_attempt(app_with):
    learner = Learner(app_with(DRAWN))
    page = learner.press("q", "Check answer", answer="4", drawn="another")
    assert (verdict_in(page), learner.progress().tried) == ("invalid", frozenset())


@pytest.mark.parametrize(
    ("typed", "verdict"),
    [
        (" glenn  BRIER. ", "correct"),
        ("Brie", "incorrect"),
        (" ", "invalid"),
        ("x" * 501, "invalid"),
    ],
)
def test_short_text_forgives_case_and_spacing(learner_at, typed, verdict):
    assert verdict_in(learner_at(TEXT).answer("q", typed)) == verdict


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("(4, 1)", ["(4,1)", "( 4 , 1 )", "（4，1）", "(4,\u00a01)\u200b"], ["(41)", "(4 1)"]),
        ("[1 23]", ["[ 1  23 ]"], ["[123]", "[12 3]"]),
        ("[1 .5]", ["[ 1 .5 ]"], ["[1.5]"]),
        ("a[:, None]", ["a[:,none]", "a [ : , None ]"], ["a[None, :]"]),
        ("log loss", ["logloss", "Log  Loss."], ["log-loss"]),
        ("x² - 1", ["x²−1", "x² — 1"], ["x2 - 1"]),
    ],
)
def test_spacing_matters_only_between_numbers(question, key, right, wrong):
    block = question(f"- {{type: text, id: q, prompt: What, answer: '{key}'}}")
    assert [typed for typed in right + wrong if is_right(block, typed)] == right


def test_a_slip_may_differ_from_the_answer_by_a_space(learner_at):
    learner = learner_at(TEXT.replace("Platt", "GlennBrier"))
    assert "SCALING" in learner.answer("q", "glennbrier")
    assert verdict_in(learner.answer("q", "glenn brier")) == "correct"


def test_a_known_wrong_word_gets_its_feedback(learner_at):
    assert "SCALING" in learner_at(TEXT).answer("q", "platt")


def test_an_order_never_starts_solved(app_with):
    app = app_with(ORDER)
    assert all(Learner(app).form("q").fields["answer"] != IN_ORDER for _ in range(20))


def test_items_move_and_are_judged_without_javascript(learner_at):
    learner = learner_at(ORDER)
    page = learner.answer("q", [IN_ORDER[0], IN_ORDER[2], IN_ORDER[1]])
    assert "1 of the 3 is in its place" in page
    assert verdict_in(learner.press("q", swap="2")) is None
    assert verdict_in(learner.press("q", "Check answer")) == "correct"
    assert verdict_in(learner.answer("q", IN_ORDER[:2])) == "invalid"


def test_a_saved_answer_keeps_its_meaning_through_edits(app_with, write_lesson):
    app = app_with(CHOICE)
    learner = Learner(app)
    learner.pick("q", "A dog")
    dog = "    - {id: dog, text: A dog}\n"
    edited = CHOICE.replace(dog, "").replace(
        "  answer:", dog.replace("A dog", "A hound") + "  answer:"
    )
    write_lesson(
        lesson_with(edited).replace(
            "sections:\n", "sections:\n  - {id: new, title: New, blocks: [Hi]}\n"
        )
    )
    app.extensions["services"].library.refresh()
    form = learner.form("q")
    assert form.fields["answer"] == [form.options["A hound"]]
    assert verdict_in(learner.page()) == "correct"


corrections = pytest.mark.parametrize(
    ("blocks", "answer", "old", "new"),
    [
        (CHOICE, token("cat"), "answer: dog", "answer: cat"),
        (SEVERAL, token("cat"), "[cat, dog]", "cat"),
        (NUMBER, "0.5", "0.33", "0.5"),
        (DRAWN, "0", "a * b", "0 * a"),
        (TEXT, "Guo", "Glenn Brier", "Guo"),
        (ORDER, IN_ORDER[::-1], "First, Second, Third", "Third, Second, First"),
    ],
    ids=["choice", "several", "number", "drawn", "text", "order"],
)


@corrections
@pytest.mark.parametrize("verdict", ["correct", "incorrect"])
def test_a_verdict_is_not_shown_under_a_key_that_would_give_another(
    app_with, write_lesson, blocks, answer, old, new, verdict
):
    keys = [blocks, blocks.replace(old, new)]
    first, second = keys if verdict == "incorrect" else reversed(keys)
    learner = Learner(app := app_with(first))
    assert verdict_in(learner.answer("q", answer)) == verdict
    write_lesson(lesson_with(second))
    app.extensions["services"].library.refresh()
    assert verdict_in(page := learner.page()) is None
    assert "This question has changed" in page
    assert "BECAUSE" not in page
    assert verdict_in(page := learner.press("q", "Check answer")) not in (None, verdict)
    assert "has changed" not in page


def test_a_verdict_that_still_holds_is_shown_with_todays_feedback(app_with, write_lesson):
    learner = Learner(app := app_with(NUMBER))
    assert "OTHERWISE" in learner.answer("q", "0.7")
    write_lesson(lesson_with(NUMBER.replace("0.3,", "0.7,")))
    app.extensions["services"].library.refresh()
    assert "THE GAP" in learner.page()


@corrections
def test_the_version_follows_the_key_and_not_the_wording(question, blocks, answer, old, new):
    version = question(blocks).version
    assert question(blocks.replace("prompt: ", "prompt: Now. ")).version == version
    assert question(blocks.replace(old, new)).version != version


def test_the_version_of_a_drawn_question_follows_every_value_that_it_may_read(question):
    blocks = "- {type: number, id: q, prompt: Which, draw: {i: 'integers(0, 3)'}, answer: 't[i]'}"
    tables = ["1, 2, 3", "9, 2, 3", "1, 9, 3", "1, 2, 9"]
    assert len({question(blocks, f"values: {{t: '[{t}]'}}\n").version for t in tables}) == 4


def test_a_draft_of_options_is_described_in_words(question):
    draft = Fields({"answer": [token("cat"), token("owl")]})
    described = question(SEVERAL).describe_draft(draft)
    assert described.all("answer") == ["A cat", "(an option that was removed)"]


@corrections
def test_a_corrected_key_regrades_what_was_given(
    learner_at, write_lesson, sandbox, blocks, answer, old, new
):
    learner = learner_at(blocks)
    learner.answer("q", answer)
    attempt = learner.progress("q").saved["q"].last
    corrected = load_lesson(write_lesson(lesson_with(blocks.replace(old, new))) / "demo").graded[
        "q"
    ]
    regraded = corrected.regrade(attempt, sandbox)
    assert (attempt.correct, regraded.correct, regraded.answer) == (False, True, attempt.answer)
    assert corrected.describe_answer(regraded)

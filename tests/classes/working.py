"""A class that has done some work, on each kind of database."""

import pytest

from tests.classes.scene import SOLUTION, THE_SUM


@pytest.fixture
def options(database_url):
    return {"database_url": database_url}


@pytest.fixture
def worked(teacher):
    """Ada finishes, Bob stops at the questions, and Cy never comes."""
    ada, bob = teacher.learner("Ada"), teacher.learner("Bob")
    ada.visit("intro", "questions", "code")
    bob.visit("intro", "questions")
    ada.pick("The mean")
    for answer in ("1", "1", "0.5"):
        ada.answer(answer)
    ada.submit(THE_SUM)
    for action in ("hint", "solution"):
        ada.submit(THE_SUM, action=action)
    ada.submit(SOLUTION)
    bob.pick("The mode")
    bob.answer("1")
    return teacher

"""Noticing that a regrade is due, previewing it, and applying it."""

from collections import Counter
from functools import partial

from flask import abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.blocks.base import Attempt, Graded
from app.classes.regrading import RegradeScope
from app.loader.lesson import Lesson
from app.sandbox import SandboxError
from app.web.services import services
from app.web.teach.area import blueprint, find_class, find_lesson

_ADDRESS = "/classes/<class_id>/lessons/<lesson_id>/regrade/<item>"


def regrades_due(class_id: str, lesson: Lesson) -> list[str]:
    """The items where today's key may change one of the class's verdicts. No code is run."""
    regrades = services().records.regrades
    outdated = {
        item
        for item, version in regrades.versions(class_id, lesson.id)
        # Attempts stored in format 0001 carry the version of their whole lesson.
        if item in lesson.graded and version not in (lesson.graded[item].version, lesson.version)
    }
    due = []
    for item, block in lesson.graded.items():
        scope = RegradeScope(class_id, lesson.id, item, block.version)
        if item in outdated and regrades.is_due(scope, partial(_may_change, block)):
            due.append(item)
    return due


def _may_change(block: Graded, attempt: Attempt) -> bool:
    """A challenge is too slow to run here, so a new version counts. A question is regraded."""
    if block.kind == "challenge":
        return attempt.details.get("version") != block.version
    regraded = block.regrade(attempt, services().sandbox)
    return regraded is not None and regraded.correct != attempt.correct


@blueprint.get(_ADDRESS)
def regrade_page(class_id: str, lesson_id: str, item: str, error: str = "") -> str:
    group, lesson, records = find_class(class_id), find_lesson(lesson_id), services().records
    block = lesson.graded.get(item) or abort(404, "That question is no longer in the lesson.")
    preview = records.regrades.preview(RegradeScope(class_id, lesson_id, item, block.version))
    changed = {change.learner: change for change in preview.changes}
    people = records.classes.people(class_id, with_dropped=True)
    changes = [(person, changed[person.id]) for person in people if person.id in changed]
    return render_template(
        "teach/regrade.html",
        group=group,
        lesson=lesson,
        block=block,
        plan=preview,
        changes=sorted(changes, key=lambda pair: pair[0].dropped),
        effects=Counter(change.effect for person, change in changes if not person.dropped),
        error=error,
    )


@blueprint.post(_ADDRESS)
def regrade(class_id: str, lesson_id: str, item: str) -> ResponseReturnValue:
    lesson, regrades = find_lesson(lesson_id), services().records.regrades
    block = lesson.graded.get(item) or abort(404, "That question is no longer in the lesson.")
    scope = RegradeScope(find_class(class_id).id, lesson_id, item, block.version)
    if request.form.get("action") == "apply":
        if request.form.get("version") != block.version or regrades.preview(scope).waiting:
            error = "The lesson has changed since that preview, so nothing was applied."
            return regrade_page(class_id, lesson_id, item, error), 409
        regrades.apply(scope)
        step = "applied"
    else:
        sandbox = services().sandbox
        try:
            regrades.advance(scope, lambda attempt: block.regrade(attempt, sandbox))
        except SandboxError as failure:
            return regrade_page(class_id, lesson_id, item, str(failure)), 503
        step = "previewing"
    return redirect(f"{request.base_url}?{step}", 303)

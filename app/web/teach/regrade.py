"""Previewing a regrade, and applying it."""

from flask import abort, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.records.values import Scope
from app.sandbox import SandboxError
from app.web.services import services
from app.web.teach.area import blueprint, find_class, find_lesson

_ADDRESS = "/classes/<class_id>/lessons/<lesson_id>/regrade/<item>"


@blueprint.get(_ADDRESS)
def regrade_page(class_id: str, lesson_id: str, item: str, error: str = "") -> str:
    group, lesson, records = find_class(class_id), find_lesson(lesson_id), services().records
    block = lesson.graded.get(item) or abort(404, "That question is no longer in the lesson.")
    preview = records.regrades.preview(Scope(class_id, lesson_id, item, block.version))
    changed = {change.learner: change for change in preview.changes}
    return render_template(
        "teach/regrade.html",
        group=group,
        lesson=lesson,
        block=block,
        plan=preview,
        changes=[(p, changed[p.id]) for p in records.classes.people(class_id) if p.id in changed],
        error=error,
    )


@blueprint.post(_ADDRESS)
def regrade(class_id: str, lesson_id: str, item: str) -> ResponseReturnValue:
    lesson, regrades = find_lesson(lesson_id), services().records.regrades
    block = lesson.graded.get(item) or abort(404, "That question is no longer in the lesson.")
    scope = Scope(find_class(class_id).id, lesson_id, item, block.version)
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

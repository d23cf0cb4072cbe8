"""Signing in by a link, and a learner's own page.

A link carries its token after the `#`, which browsers never send. So it reaches no log, and a mail
scanner that opens the link uses nothing up: signing in takes a post.
"""

import json
import re
from urllib.parse import unquote

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from app.blocks.base import Fields
from app.db.models import Account, ItemHistory
from app.web import identity
from app.web.exports import download, iso_time
from app.web.identity import current_learner
from app.web.rate_limits import throttle
from app.web.services import services

blueprint = Blueprint("account", __name__)

_BAD_LINK = "That link is incomplete, or no longer works. Check it, or ask for a new one."
_NO_COOKIES = (
    "Your browser is blocking cookies, and Eighty needs one to know you. "
    "Allow them for this site, then try again."
)


def link_address(link: str) -> str:
    return url_for("account.join_page", _external=True, _anchor=link)


@blueprint.before_request
def keep_forms_small() -> None:
    request.max_content_length = 20_000


@blueprint.get("/join/")
def join_page(error: str = "") -> str:
    me = current_learner()
    has_work = not me.signed_in and services().records.learners.has_work(me.id)
    # An instructor who tries a learner's link must not hand them their own answers.
    keep = has_work and not identity.is_instructor()
    return render_template("account/join.html", me=me, has_work=has_work, keep=keep, error=error)


@blueprint.post("/join/who")
def whose_link() -> ResponseReturnValue:
    """Tell the page whose link this is, before it is used."""
    _, account = _posted_link()
    if account is None:
        return {"error": _BAD_LINK}
    if account.kind == "instructor":
        return {"title": "Sign in as an instructor", "instructor": True}
    if account.name:
        return {"title": f"Sign in as {account.name}", "class": account.class_name}
    return {"title": "Carry your progress to this device"}


@blueprint.post("/join/")
def join() -> ResponseReturnValue:
    me = current_learner()
    if not me.returning:
        return join_page(_NO_COOKIES), 400
    link, account = _posted_link()
    if account is None:
        return join_page(_BAD_LINK), 400
    is_instructor = account.kind == "instructor"
    # The ticked box refers to the work that the page showed. Another tab may have signed in since.
    has_switched = request.form.get("_owner") == me.former and account.id != me.id
    keep = "keep" in request.form and identity.is_owner() and not (me.signed_in or has_switched)
    # Merge before the cookie changes, so that this browser still has its work if either fails.
    if keep and not is_instructor:
        services().records.learners.merge(me.id, account.id)
    if not identity.sign_in(account, link, keep):
        return join_page(_BAD_LINK), 400
    if is_instructor:
        return redirect(url_for("teach.home"), 303)
    if not keep and account.id != me.id:  # That page clears what the last person left here.
        return redirect(url_for(".own_page", switched=1), 303)
    return redirect(f"{request.script_root}/", 303)


@blueprint.get("/me/")
def own_page(notice: str = "") -> str:
    me, records = current_learner(), services().records
    link = identity.take_new_link()
    history = records.learners.history(me.id)
    lessons = services().library.lessons
    return render_template(
        "account/me.html",
        me=me,
        begun=[(lesson, history[key]) for key, lesson in lessons.items() if key in history],
        has_work=bool(history),
        has_link=records.access.has_device_link(me.id),
        link=link and link_address(link),
        banner=notice,
        teaches=identity.is_instructor(),
    )


@blueprint.post("/me/link")
def make_link() -> ResponseReturnValue:
    """Redirect afterwards, so that reloading the page that shows the link does not replace it."""
    learner, access = _acting_learner(), services().records.access
    if "replace" not in request.form and access.other_devices(learner, own=identity.token()):
        return own_page("You have a link already, and another device is using it."), 409
    identity.pass_new_link(access.device_link(learner, keep=identity.token()))
    return redirect(url_for(".own_page"), 303)


@blueprint.post("/me/link/revoke")
def revoke_link() -> ResponseReturnValue:
    services().records.access.revoke_device_link(_acting_learner(), keep=identity.token())
    return redirect(url_for(".own_page"), 303)


@blueprint.get("/me/data.json")
def own_data() -> ResponseReturnValue:
    throttle()
    me, records = current_learner(), services().records
    person = records.classes.person(me.id)
    lessons = {
        key: {
            "position": lesson.position,
            "seen": sorted(lesson.seen),
            "blocks": {name: _exported(key, name, item) for name, item in lesson.items.items()},
        }
        for key, lesson in records.learners.history(me.id).items()
    }
    about = {"class": me.class_name, **vars(person.details)} if person else {}
    text = json.dumps(about | {"lessons": lessons}, indent=2, ensure_ascii=False)
    return download(text.encode(errors="replace"), "eighty-data.json", "application/json")


@blueprint.post("/me/erase")
def erase() -> ResponseReturnValue:
    if current_learner().signed_in:
        abort(403, "Your work is part of a class's records, so only your instructor can erase it.")
    if "sure" not in request.form:
        abort(400, "Nothing was erased. Tick the box to confirm.")
    services().records.learners.erase(_acting_learner())
    identity.sign_out(identity.COOKIE)
    return redirect(url_for(".goodbye", erased=1), 303)


@blueprint.post("/me/sign-out")
def sign_out() -> ResponseReturnValue:
    identity.sign_out(identity.COOKIE, identity.INSTRUCTOR_COOKIE)
    return redirect(url_for(".goodbye"), 303)


@blueprint.get("/me/goodbye")
def goodbye() -> ResponseReturnValue:
    # Whoever is here now may not have signed out, and then must not be told so.
    me = current_learner()
    if me.signed_in or identity.is_instructor() or services().records.learners.has_work(me.id):
        return redirect(url_for(".own_page"), 303)
    return render_template("account/goodbye.html", erased="erased" in request.args)


def _acting_learner() -> str:
    """The learner's id, once the checks for a post that changes their account have passed."""
    throttle()
    if not current_learner().returning:
        abort(400, _NO_COOKIES)
    identity.require_owner()
    return current_learner().id


def _posted_link() -> tuple[str, Account | None]:
    """The token in what was pasted, even if a mail service has wrapped it in its own address."""
    throttle()
    found = re.search(r"(?:^|#)([0-9a-f]{32})\b", unquote(request.form.get("link", "").strip()))
    link = found[1] if found else ""
    return link, identity.link_account(link)


def _exported(lesson_id: str, block_id: str, item: ItemHistory) -> dict[str, object]:
    """An attempt's details are left out: they are the grader's notes, and may describe a key."""
    lesson = services().library.get(lesson_id)
    block = lesson.interactive.get(block_id) if lesson else None

    def in_words(draft: Fields) -> object:
        return (block.describe_draft(draft) if block and draft.values else draft).values

    return {
        "draft": in_words(item.draft),
        "earlier versions": [
            {"time": iso_time(earlier.kept), "draft": in_words(earlier.fields)}
            for earlier in item.earlier
        ],
        "state": item.state,
        "attempts": [
            {"time": iso_time(p.made), "answer": p.attempt.answer, "correct": p.attempt.correct}
            for p in item.attempts
        ],
    }

"""Answers a block's button: save what was typed, let the block act, and show the result."""

from contextlib import suppress
from dataclasses import replace

from flask import abort, redirect, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from werkzeug.exceptions import TooManyRequests

from app.blocks.base import Action, Graded, Reply
from app.loader.lesson import Lesson, Section
from app.sandbox import SandboxError
from app.web.errors import as_http, is_htmx
from app.web.identity import NO_COOKIES, current_learner, require_owner
from app.web.learn.drafts import PostedForm
from app.web.learn.forms import Uploads
from app.web.learn.posts import SAVE_ERRORS, Post
from app.web.learn.rendering import Renderer, page_address
from app.web.rate_limits import throttle

SAVE_DRAFT = "draft"
"""The action that every block has: keep what is typed, and do nothing else."""


def perform(lesson: Lesson, section: Section | None, block_id: str) -> ResponseReturnValue:
    post = Post(lesson, section, block_id)
    require_owner()
    try:
        throttle()
        post.read_progress()
        post.save_other_blocks()
        reply = _act(post)
        is_quiet = "quiet" in post.form(block_id).fields.values
        return _save_quietly(post, reply) if is_quiet else _save_and_show(post, reply)
    except (*SAVE_ERRORS, SandboxError, TooManyRequests) as raised:
        if is_htmx() or block_id not in lesson.interactive:
            raise  # What was typed stays in the page, or comes back in the error page.
        error = as_http(raised)
        html = post.render_block(block_id, notice=str(error.description))
        return post.render_page({block_id: html}), error.code or 503


def _act(post: Post) -> Reply:
    """Let the pressed block answer. If the sandbox fails, the typed code is still saved."""
    form = post.form(post.pressed)
    if (name := _action_name(form)) == SAVE_DRAFT:
        return Reply()
    size = request.content_length or form.block.max_request_bytes
    action = Action(name, form.fields, Uploads(post.pressed), size)
    try:
        return form.block.act(action, form.as_posted, form.context)
    except SandboxError:
        with suppress(*SAVE_ERRORS):
            post.save(post.pressed, Reply())
        raise


def _action_name(form: PostedForm) -> str:
    block, fields = form.block, form.fields
    if request.method != "POST":
        allowed = block.safe_actions or abort(redirect(request.base_url))
    elif "restore" in fields.values:
        return SAVE_DRAFT
    elif isinstance(block, Graded) and "action" not in fields.values:
        abort(400, "The form did not say which button was pressed, so nothing was done.")
    else:
        allowed = (*block.actions, SAVE_DRAFT)
    if (name := fields.get("action", allowed[0])) not in allowed:
        abort(400, f"“{name[:40]}” is not something this part of the lesson can do.")
    return name


def _save_quietly(post: Post, reply: Reply) -> ResponseReturnValue:
    """Save what the page already shows, such as a draft. The reply is empty unless drafts clash."""
    if not current_learner().returning:
        abort(403, NO_COOKIES)
    if not (notice := post.save(post.pressed, reply)):
        return "", 204
    renderer = Renderer(post.lesson, post.progress)
    frame = renderer.frame(post.lesson.interactive[post.pressed], post.shown(post.pressed))
    earlier = _partial(f"{post.pressed}--earlier", renderer.earlier_versions(frame))
    return Markup('<p class="notice">{}</p>').format(notice) + earlier


def _save_and_show(post: Post, reply: Reply) -> ResponseReturnValue:
    """Save, then answer with the block for htmx, and otherwise with the page or a redirect."""
    before = post.progress
    try:
        notice = post.save(post.pressed, reply)
    except SAVE_ERRORS as error:
        if not reply.is_one_off:
            raise
        # Only the draft was to be stored, and the result of a run is still of use.
        notice = str(as_http(error).description)
    if request.method == "POST" and not current_learner().returning:
        notice, reply = NO_COOKIES, _shown_once(post.form(post.pressed), reply)
    if request.method == "POST" and not (is_htmx() or notice or reply.is_one_off):
        # The browser keeps the fragment that it posted to, which names what is new on the page.
        return redirect(page_address(post.lesson, post.section), 303)
    html = post.render_block(post.pressed, reply.view, notice)
    if not is_htmx():
        return post.render_page({post.pressed: html})
    if (before.tried, before.passed) != (post.progress.tried, post.progress.passed):
        html += _progress_partials(post)
    return html, {"Draft-Unsaved": "true"} if post.unsaved() else {}


def _shown_once(form: PostedForm, reply: Reply) -> Reply:
    """A reply that shows the action's result, for a visitor whose work cannot be stored."""
    saved = replace(form.as_posted, state=reply.state or {}, last=reply.attempt)
    return reply if reply.view is not None else Reply(form.block.view(saved, form.context))


def _progress_partials(post: Post) -> Markup:
    """The parts of the page that change when a question is first tried or first passed."""
    renderer = Renderer(post.lesson, post.progress)
    html = _partial("_outline", renderer.outline(post.section))
    if post.section is post.lesson.sections[-1]:
        html += _partial("_summary", renderer.summary())
    return html


def _partial(id: str, html: Markup) -> Markup:
    wrapper = Markup('<hx-partial hx-target="#{}" hx-swap="outerMorph">{}</hx-partial>')
    return wrapper.format(id, html)

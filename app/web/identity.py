"""Who is asking: an anonymous visitor, a learner on a roster or an instructor.

A cookie holds a random token and nothing else. An anonymous learner's id is the token's digest,
so a visit needs no row. A sign-in's token is looked up on every request, so revoking is at once.
"""

import re
import secrets
from dataclasses import dataclass, field, replace
from functools import cached_property

from flask import Flask, Response, abort, g, request
from itsdangerous import Signer

from app.db.models import SESSION_SECONDS, UNKNOWN, Account, RecordsError
from app.settings import Settings
from app.web.services import services

COOKIE = "eighty"
INSTRUCTOR_COOKIE = "eighty-teach"
FORMER_COOKIE = "eighty-was"
"""Whom this browser's pages were made for before their work was merged at a sign-in."""
LINK_COOKIE = "eighty-link"
OWNER_LENGTH = 8
NO_COOKIES = (
    "Your browser is not keeping this site's cookie, so your work cannot be saved. "
    "Allow cookies for this site, then reload."
)
_LAPSED = (
    "Your sign-in has ended, so this was not saved. Open a new personal link, "
    "or reload to carry on without signing in."
)
_SOMEONE_ELSE = (
    "This page was opened before this browser was signed in or out, so nothing was saved. "
    "Copy anything that you need, then reload."
)

_COOKIE_SECONDS = {INSTRUCTOR_COOKIE: SESSION_SECONDS["instructor"], LINK_COOKIE: 60}
_TOKEN = re.compile(r"[\w-]{32}(\.[\w-]{27})?", re.ASCII)  # A sign-in's token is signed.


@dataclass(frozen=True)
class Identity:
    token: str = field(repr=False)
    holder: str | None = None
    """Whose sign-in the token is, if it is one."""
    signed_in: bool = False
    """On a roster."""
    name: str = ""
    returning: bool = False
    """The request came with our cookie."""
    class_name: str = ""
    lapsed: bool = False
    """Their sign-in has been ended elsewhere. The next page says so, and starts them afresh."""
    former: str = ""

    @cached_property
    def id(self) -> str:
        return services().records.access.digest(self.token) if self.holder is None else self.holder

    @cached_property
    def owners(self) -> list[str]:
        """The names that this learner's pages carry. A new page carries the first."""
        # While the records are away a sign-in has no id, so its token stands in.
        names = self.id, services().records.access.digest(self.token), self.former
        return list(dict.fromkeys(name[:OWNER_LENGTH] for name in names if name))


def install(app: Flask, settings: Settings) -> None:
    secure = settings.url.startswith("https:")

    @app.after_request
    def send_cookies(response: Response) -> Response:
        me = g.get("identity")
        is_page = request.method == "GET" and "HX-Request" not in request.headers
        if me and me.lapsed and is_page and _is_read(response):
            g.cookies = {COOKIE: me.token, FORMER_COOKIE: ""}
        for name, token in g.get("cookies", {}).items():
            seconds = _COOKIE_SECONDS.get(name, SESSION_SECONDS["class"])
            response.set_cookie(
                name,
                token,
                max_age=seconds if token else 0,
                path=f"{request.script_root}/",
                secure=secure,
                httponly=True,
                samesite="Lax",
            )
        return response


def _is_read(response: Response) -> bool:
    return response.mimetype == "text/html" and not response.location


def current_learner() -> Identity:
    """The learner behind this request. Never raises, so that a page can report an outage."""
    found: Identity | None = getattr(g, "identity", None)
    if found is None:
        found = g.identity = _recognise(token())
    return found


def is_instructor() -> bool:
    sent = token(INSTRUCTOR_COOKIE)
    holder = services().records.access.session_account(sent) if sent else None
    return holder is not None and holder.kind == "instructor"


def token(cookie: str = COOKIE) -> str:
    """The token in a cookie of this request, or nothing."""
    sent = request.cookies.get(cookie, "")
    return sent if _TOKEN.fullmatch(sent) else ""


def is_owner() -> bool:
    """Whether the page that posted was made for this learner. A client may name no page."""
    me, owner = current_learner(), request.form.get("_owner", "")
    return not me.lapsed and (owner in ("", *me.owners) or not me.returning or me.id == UNKNOWN)


def require_owner() -> None:
    """Refuse a post from a page that was made for someone else."""
    if request.method == "POST" and not is_owner():
        abort(409, _LAPSED if current_learner().lapsed else _SOMEONE_ELSE)


def link_account(link: str) -> Account | None:
    """Whose link this is. One that works only once still does for a double click."""
    access = services().records.access
    return access.link_account(link) or access.just_signed_in(_sign_in_token(link))


def sign_in(holder: Account, link: str, keeps_work: bool) -> bool:
    """Make this browser the holder's. With `keeps_work`, its open pages become theirs too."""
    cookie = INSTRUCTOR_COOKIE if holder.kind == "instructor" else COOKIE
    me, fresh = current_learner(), _sign_in_token(link)
    if not services().records.access.sign_in(holder, link, fresh):
        return False
    if token(cookie) != fresh:
        _end(cookie)
    _set_cookie(cookie, fresh)
    if cookie == COOKIE and holder.id != me.id:
        _set_cookie(FORMER_COOKIE, me.owners[0] if keeps_work else "")
    return True


def sign_out(*cookies: str) -> None:
    for cookie in cookies:
        _end(cookie)
        _set_cookie(cookie, "")
    _set_cookie(FORMER_COOKIE, "")


def pass_new_link(link: str) -> None:
    """Carry a link over a redirect. In the address it would reach logs and the history."""
    _set_cookie(LINK_COOKIE, link)


def take_new_link() -> str:
    """The link that was passed on, once, if it is this learner's."""
    if not (link := token(LINK_COOKIE)):
        return ""
    _set_cookie(LINK_COOKIE, "")
    holder = services().records.access.link_account(link)
    return link if holder and holder.id == current_learner().id else ""


def _recognise(sent: str) -> Identity:
    if not sent:
        _set_cookie(COOKIE, fresh := _new_token())
        return Identity(fresh)
    former, records = request.cookies.get(FORMER_COOKIE, ""), services().records
    anonymous = Identity(sent, returning=True, former=former)
    if "." not in sent:
        return anonymous
    try:
        holder = records.access.session_account(sent)
        if holder and holder.kind != "instructor":
            name, group = holder.name, holder.class_name
            return Identity(sent, holder.id, bool(name), name, True, group, former=former)
        # Records from before format 0002 may hold work that was done after a sign-in had ended.
        if records.learners.has_work(anonymous.id):
            return anonymous
    except RecordsError:
        return replace(anonymous, holder=UNKNOWN, signed_in=_signer().validate(sent))
    return Identity(_new_token(), returning=True, lapsed=True)


def _sign_in_token(link: str) -> str:
    """The same for the same form sent twice, and unknown to anyone who lacks the link."""
    return _signer().sign(services().records.access.digest(f"{link} {token()}")).decode()


def _end(cookie: str) -> None:
    if "." in (sent := token(cookie)):
        services().records.access.sign_out(sent)


def _new_token() -> str:
    return secrets.token_urlsafe(24)


def _signer() -> Signer:
    return Signer(services().records.secret, salt="sign-in")


def _set_cookie(name: str, value: str) -> None:
    g.setdefault("cookies", {})[name] = value

"""Who is asking: an anonymous visitor, a learner on a roster or an instructor.

A cookie holds a random token and nothing else. An anonymous learner's id is the token's digest,
so a visit needs no row. A session's token is looked up on every request, so revoking it takes
effect at once.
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
"""Names the anonymous learner whose work was merged at sign-in, so that open pages still save."""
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
_TOKEN = re.compile(r"[\w-]{32}(\.[\w-]{27})?", re.ASCII)  # A session's token is signed.


@dataclass(frozen=True)
class Identity:
    """The learner behind a request, as their cookies show them."""

    token: str = field(repr=False)
    account_id: str | None = None
    """Whose session the token is. None for an anonymous learner."""
    signed_in: bool = False
    """Whether they are on a roster."""
    name: str = ""
    returning: bool = False
    """Whether the request came with our cookie."""
    class_name: str = ""
    lapsed: bool = False
    """Whether their session was ended elsewhere. The next page says so, and issues a new cookie."""
    former: str = ""
    """The value of `FORMER_COOKIE`."""

    @cached_property
    def id(self) -> str:
        if self.account_id is None:
            return services().records.access.digest(self.token)
        return self.account_id

    @cached_property
    def owners(self) -> list[str]:
        """The values of `_owner` that this learner's pages may post. New pages get the first."""
        # While the database is down a session has no id, so its token stands in for it.
        names = self.id, services().records.access.digest(self.token), self.former
        return list(dict.fromkeys(name[:OWNER_LENGTH] for name in names if name))


def install(app: Flask, settings: Settings) -> None:
    secure = settings.url.startswith("https:")

    @app.after_request
    def send_cookies(response: Response) -> Response:
        me = g.get("identity")
        if me and me.lapsed and _is_shown(response):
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


def _is_shown(response: Response) -> bool:
    """Whether the response is a whole page, and so shows the notice that a session has ended."""
    is_page = request.method == "GET" and "HX-Request" not in request.headers
    return is_page and response.mimetype == "text/html" and not response.location


def current_learner() -> Identity:
    """The learner behind this request. Never raises, so that a page can report an outage."""
    found: Identity | None = getattr(g, "identity", None)
    if found is None:
        found = g.identity = _recognise(token())
    return found


def is_instructor() -> bool:
    sent = token(INSTRUCTOR_COOKIE)
    account = services().records.access.session_account(sent) if sent else None
    return account is not None and account.kind == "instructor"


def token(cookie: str = COOKIE) -> str:
    """The token in a cookie of this request, or an empty string."""
    sent = request.cookies.get(cookie, "")
    return sent if _TOKEN.fullmatch(sent) else ""


def is_owner() -> bool:
    """Whether the page that posted was made for this learner. A post with no `_owner` passes."""
    me, owner = current_learner(), request.form.get("_owner", "")
    return not me.lapsed and (owner in ("", *me.owners) or not me.returning or me.id == UNKNOWN)


def require_owner() -> None:
    """Refuse a post from a page that was made for someone else."""
    if request.method == "POST" and not is_owner():
        abort(409, _LAPSED if current_learner().lapsed else _SOMEONE_ELSE)


def link_account(link: str) -> Account | None:
    """Whose link this is. A single-use link is still recognised on a double click."""
    access = services().records.access
    return access.link_account(link) or access.just_signed_in(_session_token(link))


def sign_in(account: Account, link: str, keeps_work: bool) -> bool:
    """Start a session for the account. With `keeps_work`, this browser's open pages still save."""
    cookie = INSTRUCTOR_COOKIE if account.kind == "instructor" else COOKIE
    me, fresh = current_learner(), _session_token(link)
    if not services().records.access.sign_in(account, link, fresh):
        return False
    if token(cookie) != fresh:
        _end_session(cookie)
    _set_cookie(cookie, fresh)
    if cookie == COOKIE and account.id != me.id:
        _set_cookie(FORMER_COOKIE, me.owners[0] if keeps_work else "")
    return True


def sign_out(*cookies: str) -> None:
    for cookie in cookies:
        _end_session(cookie)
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
    account = services().records.access.link_account(link)
    return link if account and account.id == current_learner().id else ""


def _recognise(sent: str) -> Identity:
    if not sent:
        _set_cookie(COOKIE, fresh := _new_token())
        return Identity(fresh)
    former, records = request.cookies.get(FORMER_COOKIE, ""), services().records
    anonymous = Identity(sent, returning=True, former=former)
    if "." not in sent:
        return anonymous
    try:
        account = records.access.session_account(sent)
        if account and account.kind != "instructor":
            return replace(
                anonymous,
                account_id=account.id,
                signed_in=bool(account.name),
                name=account.name,
                class_name=account.class_name,
            )
        # Records from before format 0002 may hold work that was done after a session had ended.
        if records.learners.has_work(anonymous.id):
            return anonymous
    except RecordsError:
        return replace(anonymous, account_id=UNKNOWN, signed_in=_signer().validate(sent))
    return Identity(_new_token(), returning=True, lapsed=True)


def _session_token(link: str) -> str:
    """A token that is the same if the form is sent twice, but cannot be made without the link."""
    return _signer().sign(services().records.access.digest(f"{link} {token()}")).decode()


def _end_session(cookie: str) -> None:
    if "." in (sent := token(cookie)):
        services().records.access.sign_out(sent)


def _new_token() -> str:
    return secrets.token_urlsafe(24)


def _signer() -> Signer:
    return Signer(services().records.secret, salt="sign-in")


def _set_cookie(name: str, value: str) -> None:
    g.setdefault("cookies", {})[name] = value

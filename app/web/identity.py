"""Who is asking: an anonymous visitor, a learner on a roster or an instructor.

A cookie holds a random token and nothing else. An anonymous learner's id is the token's digest,
so a visit needs no row. A sign-in's token is looked up on every request, so revoking is at once.
"""

import re
import secrets
from dataclasses import dataclass, field
from functools import cached_property

from flask import Flask, Response, g, request
from itsdangerous import Signer

from app.records.values import SIGN_IN_SECONDS, UNKNOWN, Holder, RecordsError
from app.settings import Settings
from app.web.services import services

COOKIE = "eighty"
INSTRUCTOR_COOKIE = "eighty-teach"
NO_COOKIES = (
    "Your browser is not keeping this site's cookie, so your work cannot be saved. "
    "Allow cookies for this site, then reload."
)
LAPSED = (
    "Your sign-in has ended, so what you do now is not on your record. Open a new personal link "
    "in this browser to add it, or sign out under “Your data”."
)

_TOKEN = re.compile(r"[\w-]{32}(\.[\w-]{27})?", re.ASCII)  # A sign-in's token is signed.


@dataclass(frozen=True)
class Visitor:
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
    """Their sign-in has been ended by someone else."""

    @cached_property
    def id(self) -> str:
        return services().records.access.digest(self.token) if self.holder is None else self.holder

    @property
    def warning(self) -> str:
        """Why their work is not going where they would expect, if it is not."""
        return NO_COOKIES if not self.returning else LAPSED if self.lapsed else ""


def install(app: Flask, settings: Settings) -> None:
    secure = settings.url.startswith("https:")

    @app.after_request
    def send_cookies(response: Response) -> Response:
        for name, token in g.get("cookies", {}).items():
            seconds = SIGN_IN_SECONDS["instructor" if name == INSTRUCTOR_COOKIE else "class"]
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


def visitor() -> Visitor:
    """The learner behind this request. Never raises, so that a page can report an outage."""
    found: Visitor | None = getattr(g, "visitor", None)
    if found is None:
        found = g.visitor = _recognise(token())
    return found


def is_instructor() -> bool:
    sent = token(INSTRUCTOR_COOKIE)
    holder = services().records.access.sign_in_holder(sent) if sent else None
    return holder is not None and holder.kind == "instructor"


def token(cookie: str = COOKIE) -> str:
    """The token in a cookie of this request, or nothing."""
    sent = request.cookies.get(cookie, "")
    return sent if _TOKEN.fullmatch(sent) else ""


def sign_in(holder: Holder, link: str) -> bool:
    """Make this browser the holder's, under a token that nobody could have planted."""
    cookie = INSTRUCTOR_COOKIE if holder.kind == "instructor" else COOKIE
    fresh = _signer().sign(_new_token()).decode()
    if not services().records.access.sign_in(holder, link, fresh):
        return False
    _end(cookie)
    _set_cookie(cookie, fresh)
    return True


def sign_out(*cookies: str) -> None:
    for cookie in cookies:
        _end(cookie)
        _set_cookie(cookie, "")


def _recognise(sent: str) -> Visitor:
    if not sent:
        _set_cookie(COOKIE, fresh := _new_token())
        return Visitor(fresh)
    if "." in sent:
        try:
            holder = services().records.access.sign_in_holder(sent)
        except RecordsError:
            return Visitor(sent, UNKNOWN, signed_in=_signer().validate(sent), returning=True)
        if holder and holder.kind != "instructor":
            return Visitor(sent, holder.id, bool(holder.name), holder.name, True, holder.class_name)
    # Work done after a sign-in has ended is anonymous, and joins the rest at the next sign-in.
    return Visitor(sent, returning=True, lapsed="." in sent)


def _end(cookie: str) -> None:
    if "." in (sent := token(cookie)):
        services().records.access.sign_out(sent)


def _new_token() -> str:
    return secrets.token_urlsafe(24)


def _signer() -> Signer:
    return Signer(services().records.secret, salt="sign-in")


def _set_cookie(name: str, value: str) -> None:
    g.setdefault("cookies", {})[name] = value

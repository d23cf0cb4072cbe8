"""Limits how often one learner, and all visitors together, may act. Each process counts alone."""

import threading
import time

from flask import Flask, current_app, request
from werkzeug.exceptions import TooManyRequests

from app.db.models import UNKNOWN
from app.settings import Settings
from app.web.identity import current_learner, is_instructor

BURST_SECONDS = 15
VISITORS_SHARE = 10
"""All visitors together may act as often as this many learners."""


class RateLimiter:
    """A token bucket for each key, kept as the time at which it will be full again."""

    def __init__(self, per_second: int) -> None:
        self._cost = 1 / per_second if per_second else 0
        self._full_at: dict[str, float] = {}
        self._next_sweep = 0.0
        self._lock = threading.Lock()

    def spend(self, key: str) -> bool:
        """Take one token from the key's bucket, and say whether there was one."""
        now = time.monotonic()
        with self._lock:
            if now > self._next_sweep:
                self._full_at = {other: at for other, at in self._full_at.items() if at > now}
                self._next_sweep = now + BURST_SECONDS
            full_at = max(self._full_at.get(key, now), now) + self._cost
            if allowed := full_at <= now + BURST_SECONDS:
                self._full_at[key] = full_at
        return allowed


def install(app: Flask, settings: Settings) -> None:
    app.extensions["learner_rate_limiter"] = RateLimiter(settings.rate_limit)
    app.extensions["visitors_rate_limiter"] = RateLimiter(settings.rate_limit * VISITORS_SHARE)


def throttle() -> None:
    """Count one action against this learner. IP addresses play no part: a class may share one."""
    learner = current_learner()
    # While the database is down a signed-in learner has no id, so their token stands in for it.
    key = learner.token if learner.id == UNKNOWN else learner.id
    # Requests with no cookie share one bucket, or each would be a new learner with a full one.
    if not current_app.extensions["learner_rate_limiter"].spend(key if learner.returning else ""):
        raise TooManyRequests("That is too many actions at once. Wait a moment.", retry_after=1)
    # Anyone can invent cookies, so visitors also share one limit. Signing in does not count towards
    # it, or visitors could keep a class from signing in.
    if learner.signed_in or request.path.startswith("/join/"):
        return
    if not current_app.extensions["visitors_rate_limiter"].spend("") and not is_instructor():
        raise TooManyRequests("The server has too many visitors. Wait a moment.", retry_after=1)

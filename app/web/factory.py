"""Builds the app."""

from urllib.parse import urlsplit

from flask import Flask
from flask.typing import ResponseReturnValue

from app.blocks.registry import block_types
from app.db.models import RecordsError
from app.db.store import Records
from app.loader.copies import default_copy_store
from app.loader.library import Library
from app.sandbox import Sandbox
from app.settings import Settings, SettingsError
from app.web import assets, bodies, errors, guards, identity, rate_limits, teach, templating
from app.web.learn import account, lessons, preview
from app.web.services import Services, services
from app.web.tracking import track_lessons

MAX_REQUEST_BYTES = 1_000_000
"""The largest request body, unless a block or a route sets its own limit."""


def create_app(
    settings: Settings | None = None, *, preview_token: str = "", sandbox: Sandbox | None = None
) -> Flask:
    """A complete app, configured from EIGHTY_* unless given settings. May raise `SettingsError`.

    With a `preview_token`, this is an author's own server, which shows keys and errors. Tests pass
    a `sandbox` so that they need not start one each.
    """
    settings = settings or Settings.load()
    block_types()  # A broken plug-in stops the start here, before anything has been opened.
    if not settings.lessons.is_dir():
        raise SettingsError(f"There is no folder of lessons at {settings.lessons}.")
    records = Records(settings)
    sandbox = sandbox or Sandbox(settings.sandbox)
    if preview_token:
        library = Library(settings.lessons, sandbox, interval=0.1)
    else:
        library = Library(settings.lessons, sandbox, copies=default_copy_store())
    track_lessons(library, records)

    app = Flask("eighty", static_folder=None)
    app.extensions["services"] = Services(settings, sandbox, library, records)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=None)
    root = urlsplit(settings.url).path.rstrip("/")

    bodies.install(app)  # First, so that its check comes before any other.
    templating.install(app, root)
    assets.install(app, root)
    errors.install(app)
    identity.install(app, settings)
    guards.install(app, settings)
    rate_limits.install(app, settings)
    if preview_token:
        preview.install(app, preview_token)
    for blueprint in (lessons.blueprint, account.blueprint, teach.blueprint):
        app.register_blueprint(blueprint)
    app.add_url_rule("/healthz", view_func=health)
    return app


def health() -> ResponseReturnValue:
    """200 while work can be saved, and otherwise 503 with the reason."""
    status = services().sandbox.status
    report = {
        "lessons": len(services().library.ids),
        "sandbox": status.state,
        "backend": status.backend,
    }
    try:
        services().records.ping()
    except RecordsError as error:
        return report | {"error": str(error)}, 503
    return report

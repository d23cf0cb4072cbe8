"""Builds the app."""

from urllib.parse import urlsplit

from flask import Flask

from app.course.library import Library
from app.course.shelf import Shelf
from app.files import TEMPLATES
from app.sandbox import Sandbox
from app.settings import Settings
from app.web import account, assets, errors, guards, identity, lessons, preview, teach, templating
from app.web.services import Services, services

MAX_REQUEST_BYTES = 1_000_000
"""Unless a block or a route sets its own limit."""


def create_app(
    settings: Settings,
    preview_token: str = "",
    sandbox: Sandbox | None = None,
    shelf: Shelf | None = None,
) -> Flask:
    """An app whose requests wait, if they need the records, for `Services.open_records`.

    With a `preview_token`, this is an author's own server, which shows keys and errors.
    """
    sandbox = sandbox or Sandbox(settings.sandbox)
    library = Library(settings.lessons, sandbox, 0.1 if preview_token else 1, shelf)

    app = Flask("eighty", template_folder=TEMPLATES, static_folder=None, root_path=str(TEMPLATES))
    app.extensions["services"] = Services(settings, sandbox, library)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=None)
    root = urlsplit(settings.url).path.rstrip("/")

    templating.install(app, root)
    assets.install(app, root)
    errors.install(app)
    identity.install(app, settings)
    guards.install(app, settings)
    if preview_token:
        preview.install(app, preview_token)
    for blueprint in (lessons.blueprint, account.blueprint, teach.blueprint):
        app.register_blueprint(blueprint)
    app.add_url_rule("/healthz", view_func=health)
    return app


def health() -> dict[str, object]:
    """200 while the database answers, 503 otherwise."""
    services().records.ping()
    status = services().sandbox.status
    return {
        "lessons": len(services().library.lessons),
        "sandbox": status.state,
        "backend": status.backend,
    }

"""The app factory and its blueprints. The only Flask imports."""

from app.web.factory import create_app

__all__ = ["create_app"]

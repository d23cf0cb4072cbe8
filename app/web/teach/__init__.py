"""The instructor's pages. Importing a module adds its routes to the blueprint."""

from app.web.teach import classes, grades, imports, people, regrade, report
from app.web.teach.area import blueprint

__all__ = ["blueprint", "classes", "grades", "imports", "people", "regrade", "report"]

"""Leaves out the errors that only follow from others, so that one mistake gets one error."""

import re
from collections.abc import Iterable
from dataclasses import replace

from app.content.errors import Located
from app.content.model import Where
from app.loader.document import Document, enclosing
from app.loader.fields import misspelt_key
from app.loader.syntax import needs_a_bar
from app.words import plural

_DEFINITIONS = ("data", "draw", "guide", "macros", "values")
"""If one of these keys is misspelt, everything that uses what it defines fails too."""
_NO_VALUE = re.compile(r"“(\w+)” has no value here")
_NO_COMMAND = re.compile(r"In the maths .*\\(\w+) is not a known command", re.DOTALL)


def without_follow_on_errors(
    document: Document, found: Iterable[tuple[Where, Located]]
) -> list[Located]:
    """Return the document's own errors, and those in `found` that no other error caused."""
    places = {error: where for where, error in found}
    misspelt = {
        where[:-1]: where
        for where in places.values()
        if where in document.keys and misspelt_key(document, where) in _DEFINITIONS
    }
    failed = [*places.values(), *document.misread]
    # If the data, the values or one of their keys could not be read, any name might be there.
    names_unknown = any(
        where[:1] == ("data",) or where == ("values",) or where[-1:] in (("draw",), ("[key]",))
        for where in failed
    )

    # If one macro is wrong, those beside it may not have been read either.
    macros_failed = any(where[:1] == ("macros",) for where in failed)
    unread = re.findall(r"[a-zA-Z]+", str(document.data.get("macros"))) if macros_failed else []

    errors = list(document.errors)
    uses: dict[str, list[Located]] = {}
    for error, where in sorted(places.items()):
        if any(w in document.misread or misspelt.get(w, where) != where for w in enclosing(where)):
            continue
        if (command := _NO_COMMAND.match(error.message)) and command[1] in unread:
            continue
        if where[-1:] == ("prints",) and _is_joined(document, where):
            errors.append(document.at(*document.keys[where], needs_a_bar("prints")))
        elif not (name := _NO_VALUE.search(error.message)):
            errors.append(error)
        elif advice := _out_of_order(document, where, name[1]):
            uses.setdefault(name[1], [replace(error, message=advice)])
        elif not names_unknown and ("values", name[1]) not in document.keys:
            uses.setdefault(name[1], []).append(error)

    for first, *others in uses.values():
        more = f" It is used in {plural(len(others), 'more place')}." if others else ""
        errors.append(replace(first, message=first.message + more))
    return errors or list(places)


def _is_joined(document: Document, where: Where) -> bool:
    span = document.values.get(where)
    return span is not None and span.style == "plain" and span.end_line > span.line


def _out_of_order(document: Document, where: Where, name: str) -> str:
    """Return advice if the value at `where` uses a name that is defined at or below it."""
    definition = document.keys.get((*where[:-1], name))
    if where[:-1] != ("values",) and where[-2:-1] != ("draw",):
        return ""
    if not definition or where not in document.keys or definition < document.keys[where]:
        return ""
    if where[-1] == name:
        return f"“{name}” is defined in terms of itself. Give the new value another name."
    return f"“{name}” is not defined until line {definition[0] + 1}. Move it above this value."

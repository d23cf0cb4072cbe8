"""Which keys a lesson may have, taken from the models, so that errors can give better advice."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from app.blocks.registry import block_types
from app.content.model import Where
from app.loader.document import Document
from app.loader.lesson import LessonFile

CODE_KEYS = frozenset({"code", "compute", "given", "solution", "starter"})
"""Their values are Python, in which line breaks matter."""


@dataclass(frozen=True)
class KnownKeys:
    """The keys of all models together, for when the file is too broken to tell which applies."""

    all: frozenset[str]
    lists: frozenset[str]
    """The keys that always hold a list."""
    texts: frozenset[str]
    """The keys that never hold other keys."""


@cache
def known_keys() -> KnownKeys:
    models: list[type[BaseModel]] = [LessonFile, *block_types().values()]
    fields = [(key, field.annotation) for model in models for key, field in _all_fields(model)]
    keys = frozenset(key for key, _ in fields)
    not_lists = frozenset(key for key, kind in fields if get_origin(kind) is not tuple)
    nested = {key for key, kind in fields if _model_in(kind) or get_origin(kind) is Mapping}
    return KnownKeys(keys, keys - not_lists, not_lists - nested)


def fields_at(data: Any, where: Where) -> dict[str, FieldInfo]:
    """The fields of the model that is expected at this place, if one is."""
    model: type[BaseModel] | None = LessonFile
    for step in where:
        try:
            data = data[step]
        except (KeyError, IndexError, TypeError):
            continue  # Pydantic names the member of a union as a step.
        if model and isinstance(step, str):
            field = _fields(model).get(step)
            model = _model_in(field.annotation) if field else None
        if model and isinstance(data, dict) and "type" in model.model_fields:
            model = block_types().get(str(data.get("type")), model)
    return _fields(model) if model else {}


def misspelt_key(document: Document, where: Where) -> str:
    """If the key at this place is unknown, return the absent key that was probably meant."""
    key, known = str(where[-1]), fields_at(document.data, where[:-1])
    absent = [name for name in known if (*where[:-1], name) not in document.keys]
    return "" if key in known else next(iter(get_close_matches(key.lower(), absent, n=1)), "")


def _fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in model.model_fields.items()}


def _all_fields(model: type[BaseModel]) -> Iterator[tuple[str, FieldInfo]]:
    for key, field in _fields(model).items():
        yield key, field
        if inner := _model_in(field.annotation):
            yield from _all_fields(inner)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)

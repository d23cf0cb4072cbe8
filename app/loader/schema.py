"""The JSON Schema of a lesson, generated from the model."""

import ast
import inspect
import itertools
import json
from typing import Any, cast

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from app.blocks.registry import SCHEMA_NAME, block_types
from app.content.model import Model
from app.loader.lesson import LessonFile


class _ForYaml(GenerateJsonSchema):
    """An editor reads `No` and `0.10` as a boolean and a number; Eighty takes them as typed."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written = super().model_schema(schema)
        for name, words in _field_docstrings(schema["cls"]).items():
            if name in written["properties"]:
                written["properties"][name]["description"] = words
        return written

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_text() -> str:
    types = block_types()
    models: list[type[BaseModel]] = [LessonFile, *types.values()]
    references, schema = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_ForYaml
    )
    definitions = json.loads(json.dumps(schema["$defs"]), object_hook=_link_block)
    definitions[SCHEMA_NAME] = {
        "type": ["object", "string"],
        "required": ["type"],
        "properties": {"type": {"enum": list(types), "description": "The kind of block."}},
        # Unlike oneOf, this makes an editor complain only about the type that was asked for.
        "allOf": [
            {
                "if": {
                    "type": "object",
                    "required": ["type"],
                    "properties": {"type": {"const": name}},
                },
                "then": references[model, "validation"],
            }
            for name, model in types.items()
        ],
    }
    whole = {
        "$schema": GenerateJsonSchema.schema_dialect,
        **definitions.pop(LessonFile.__name__),
        "title": "An Eighty lesson",
        "$defs": definitions,
    }
    return json.dumps(whole, indent=1) + "\n"


def _field_docstrings(model: type) -> dict[str, str]:
    """Pydantic can find these itself, but would then do so at every start of the server."""
    found = {}
    for owner in reversed(model.__mro__):
        if issubclass(owner, Model):
            body = cast(ast.ClassDef, ast.parse(inspect.getsource(owner)).body[0]).body
            for pair in itertools.pairwise(body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(words))):
                        found[name] = inspect.cleandoc(words)
    return found


def _link_block(schema: dict[str, Any]) -> dict[str, Any]:
    """Turn the mark that `AnyBlock` leaves into a reference."""
    return {"$ref": f"#/$defs/{SCHEMA_NAME}"} if schema.get("$comment") == SCHEMA_NAME else schema

"""Finds the block types, and reads a block of any of them."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

import app.blocks
from app.blocks.base import BLOCK_TYPES, Block, Interactive
from app.content.model import Problem, read_by, refuse
from app.expressions.limits import OverspentError
from app.words import suggest

SCHEMA_NAME = "Block"


@cache
def block_types() -> Mapping[str, type[Block]]:
    for module in pkgutil.iter_modules(app.blocks.__path__):
        importlib.import_module(f"app.blocks.{module.name}")
    for name in ("audit", "chance", "lineup", "reliability", "temperature"):
        importlib.import_module(f"app.calibration.blocks.{name}")
    return dict(sorted(BLOCK_TYPES.items()))


def read_block(written: Any) -> Block:
    """Plain text is short for a prose block."""
    try:
        return _read_block(written)
    except OverspentError:
        raise OverspentError(written) from None  # So that the error can point at the block.


def _read_block(written: Any) -> Block:
    types = block_types()
    if isinstance(written, str):
        written = {"type": "prose", "text": written}
    if isinstance(written, dict) and "blocks" in written and "type" not in written:
        raise ValueError("This looks like a section. Indent it as far as the other sections.")
    if isinstance(written, dict) and "type" not in written and len(written) == 1:
        [key] = written
        if key in types:
            name = "prose" if key == "text" else key
            raise ValueError(f"Start this block with “- type: {name}”, and put its keys below.")
    if not isinstance(written, dict) or "type" not in written:
        raise ValueError(
            "A block starts with “type:”, such as “type: prose”. If this is plain text that "
            "holds “: ”, write it on the next lines after a |."
        )
    name = str(written["type"])
    if name not in types:
        advice = suggest(name, types, f"Use one of: {', '.join(types)}.")
        refuse([Problem(("type",), f"There is no block type “{name}”. {advice}")])
    return types[name].model_validate(written)


def _static(block: Block) -> Block:
    if isinstance(block, Interactive):
        raise ValueError(f"A {block.type} block cannot stand inside another block. Move it out.")
    return block


AnyBlock = Annotated[Block, read_by(read_block), WithJsonSchema({"$comment": SCHEMA_NAME})]
StaticBlock = Annotated[AnyBlock, AfterValidator(_static)]
"""A block that takes no actions, and so may stand inside another."""

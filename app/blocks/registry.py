"""Finds the block types, and reads a block of any of them."""

from collections.abc import Iterator, Mapping
from functools import cache
from types import ModuleType
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from app import plugins
from app.blocks.base import REGISTERED, Block, Interactive
from app.content.model import Problem, read_by, refuse
from app.expressions.limits import BudgetExceededError
from app.expressions.operations import all_operations
from app.words import suggest

SCHEMA_NAME = "Block"


@cache
def block_types() -> Mapping[str, type[Block]]:
    """The built-in block types and those of the plug-ins, by name."""
    all_operations()  # A broken plug-in is then reported at the start, whichever part is broken.
    types = plugins.gather_part("block type", "blocks", _registered_in)
    for name, block_type in types.items():
        if f"blocks/{name}.html" not in plugins.template_files():
            raise plugins.PluginError(
                f"The block type “{name}” in {block_type.__module__} has no template. "
                f"Add templates/blocks/{name}.html to its plug-in."
            )
    return dict(sorted(types.items()))


def _registered_in(module: ModuleType) -> Iterator[tuple[str, type[Block]]]:
    for value in vars(module).values():
        if isinstance(value, type) and issubclass(value, Block) and value in REGISTERED:
            yield value.model_fields["type"].default, value


def read_block(written: Any) -> Block:
    """Validate one block as written in a lesson. Plain text is short for a prose block."""
    try:
        return _read_block(written)
    except BudgetExceededError:
        raise BudgetExceededError(written) from None  # So that the error can point at the block.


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
        message = f"There is no block type “{name}”. {advice} {plugins.missing_plugin_advice()}"
        refuse([Problem(("type",), message)])
    return types[name].model_validate(written)


def _static(block: Block) -> Block:
    if isinstance(block, Interactive):
        raise ValueError(f"A {block.type} block cannot stand inside another block. Move it out.")
    return block


AnyBlock = Annotated[Block, read_by(read_block), WithJsonSchema({"$comment": SCHEMA_NAME})]
StaticBlock = Annotated[AnyBlock, AfterValidator(_static)]
"""A block that takes no actions, and so may stand inside another."""

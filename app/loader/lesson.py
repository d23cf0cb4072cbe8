"""The lesson model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator, Field

from app.blocks.base import Graded, Interactive
from app.blocks.registry import AnyBlock
from app.content.computed import Expression, ValueName
from app.content.context import lesson_context
from app.content.macros import Macros
from app.content.model import Id, Model, Text
from app.content.phrase import Phrase
from app.content.prose import Line
from app.loader.document import Document
from app.loader.source import LessonSource
from app.words import plural

MAX_SECTIONS = 500

_Image = Annotated[Text, AfterValidator(lambda name: lesson_context().image(name))]


class Guide(Model):
    name: Phrase
    """Who speaks in call-outs that say `guide: true`."""
    portrait: _Image | None = None
    """An image beside the lesson."""


class Section(Model):
    id: Id
    """The last part of the section's address. Keep it when you edit."""
    title: Phrase
    """The section's heading."""
    blocks: Annotated[tuple[AnyBlock, ...], Field(min_length=1)]
    """What the section shows, in order."""

    @cached_property
    def interactive(self) -> Mapping[str, Interactive]:
        return {block.id: block for block in self.blocks if isinstance(block, Interactive)}

    @cached_property
    def graded(self) -> Mapping[str, Graded]:
        return {block.id: block for block in self.blocks if isinstance(block, Graded)}


class LessonFile(Model):
    """The contents of lesson.yaml."""

    # Fields are read in this order, and the maths in all the others may use the macros.
    macros: Macros = ()
    """LaTeX commands of your own: each name with its meaning, or the lines that define them."""
    title: Phrase
    """The lesson's name."""
    summary: Line | None = None
    """A sentence or two for the catalogue."""
    order: int = 100
    """Lessons with lower numbers come first in the catalogue."""
    guide: Guide | None = None
    """A character who speaks in call-outs."""
    data: tuple[Text, ...] = ()
    """CSV files beside the lesson. Each column becomes a named value."""
    values: Mapping[ValueName, Expression] = {}
    """Named numpy expressions for use anywhere in the lesson. Each may use those above it."""
    sections: Annotated[tuple[Section, ...], Field(min_length=1, max_length=MAX_SECTIONS)]
    """The pages of the lesson, in order."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """One version of a lesson, read and ready to serve."""

    id: str
    version: str
    """A hash of the lesson's text, data and images."""
    title: str
    summary: Line | None
    order: int
    guide: Guide | None
    sections: tuple[Section, ...]
    images: Mapping[str, bytes]
    document: Document
    source: LessonSource

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """Each section's position by its id, counting from 0."""
        return {section.id: place for place, section in enumerate(self.sections)}

    @cached_property
    def interactive(self) -> Mapping[str, Interactive]:
        return {id: b for section in self.sections for id, b in section.interactive.items()}

    @cached_property
    def graded(self) -> Mapping[str, Graded]:
        return {id: b for section in self.sections for id, b in section.graded.items()}

    @cached_property
    def contents(self) -> list[str]:
        """Counts for the catalogue, such as “12 sections” and “3 questions”."""
        kinds = [block.kind for block in self.graded.values()]
        counts = {
            "section": len(self.sections),
            "question": kinds.count("question"),
            "coding challenge": kinds.count("challenge"),
        }
        return [plural(n, noun) for noun, n in counts.items() if n]

    def section_of(self, block_id: str) -> Section:
        return self._sections_by_block[block_id]

    @cached_property
    def _sections_by_block(self) -> Mapping[str, Section]:
        return {id: section for section in self.sections for id in section.interactive}

"""The tables. A change here needs a migration in `migrations/versions/` and a new `REVISION`.

Times are seconds since 1970 UTC, flags are 0 or 1, and structures are JSON text, so a row reads
the same from SQLite and from PostgreSQL. Lessons are files, so `lesson` and `item` columns have
no foreign key, and work outlives the question that it answers.
"""

from sqlalchemy import (
    BigInteger,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0002"


class SafeText(TypeDecorator[str]):
    """Text that accepts any string, by replacing the characters that cannot be stored.

    PostgreSQL refuses a NUL, and both databases refuse half of a surrogate pair.
    """

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value and ("\0" in value or not value.isascii()):
            return value.encode(errors="replace").decode().replace("\0", "\ufffd")
        return value


metadata = MetaData(naming_convention={"fk": "%(table_name)s_%(column_0_name)s_fkey"})

server = Table(
    "server",
    metadata,
    Column("secret", SafeText, primary_key=True),
    Column("visitor_bytes", BigInteger),  # The sum of `visitors.bytes`. Null until first counted.
)

# Everyone who has something stored: people on rosters, visitors, and the instructors' shared
# account. A visitor's row is made by their first write. Deleting a row erases all that it owns.
accounts = Table("accounts", metadata, Column("id", SafeText, primary_key=True))


def _owner() -> ForeignKey:
    return ForeignKey(accounts.c.id, ondelete="CASCADE")


# How much each visitor has stored, and when they last saved. The key is checked only at commit,
# because the quota needs an erased visitor's row to subtract their bytes from the total.
visitors = Table(
    "visitors",
    metadata,
    Column(
        "id",
        SafeText,
        ForeignKey(accounts.c.id, deferrable=True, initially="DEFERRED"),
        primary_key=True,
    ),
    Column("bytes", BigInteger, nullable=False),
    Column("updated", Double, nullable=False),
    Index("visitors_by_age", "updated"),
)

classes = Table(
    "classes",
    metadata,
    Column("id", SafeText, primary_key=True),
    Column("name", SafeText, nullable=False),
    Column("created", Double, nullable=False),
)

# The learners on rosters. Neither key cascades, so nobody can leave a roster as a side effect.
people = Table(
    "people",
    metadata,
    Column("id", SafeText, ForeignKey(accounts.c.id), primary_key=True),
    Column("class_id", SafeText, ForeignKey(classes.c.id), nullable=False),
    Column("name", SafeText, nullable=False),
    Column("email", SafeText, nullable=False),
    Column("student_id", SafeText, nullable=False),
    Column("username", SafeText, nullable=False),
    Column("dropped", Integer, nullable=False, server_default="0"),
    Index("people_by_class", "class_id", "id"),
)

links = Table(
    "links",
    metadata,
    Column("digest", SafeText, primary_key=True),
    Column("account", SafeText, _owner(), nullable=False),
    Column("kind", SafeText, nullable=False),
    Column("expires", Double, nullable=False),
    Index("links_by_account", "account"),
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", SafeText, primary_key=True),
    Column("account", SafeText, _owner(), nullable=False),
    Column("kind", SafeText, nullable=False),  # The kind of link that began the session.
    Column("expires", Double, nullable=False),
    Index("sessions_by_account", "account"),
)

# Where each learner is in each lesson.
places = Table(
    "places",
    metadata,
    Column("learner", SafeText, _owner(), primary_key=True),
    Column("lesson", SafeText, primary_key=True),
    Column("section", SafeText, nullable=False),
    Column("seen", SafeText, nullable=False),  # Section ids, with spaces between.
    Column("updated", Double, nullable=False),
)

# Each learner's current draft in each block, and the block's state, such as the hints opened.
work = Table(
    "work",
    metadata,
    Column("learner", SafeText, _owner(), primary_key=True),
    Column("lesson", SafeText, primary_key=True),
    Column("item", SafeText, primary_key=True),
    Column("draft", SafeText, nullable=False),
    Column("stamp", SafeText, nullable=False),
    Column("state", SafeText, nullable=False),
    Column("updated", Double, nullable=False),  # When the draft was saved.
)

# Drafts that another draft has replaced, which the learner can still restore.
earlier_drafts = Table(
    "earlier_drafts",
    metadata,
    Column("learner", SafeText, _owner(), primary_key=True),
    Column("lesson", SafeText, primary_key=True),
    Column("item", SafeText, primary_key=True),
    Column("fingerprint", SafeText, primary_key=True),
    Column("draft", SafeText, nullable=False),
    Column("kept", Double, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("learner", SafeText, _owner(), nullable=False),
    Column("lesson", SafeText, nullable=False),
    Column("item", SafeText, nullable=False),
    Column("made", Double, nullable=False),
    Column("token", SafeText, nullable=False),
    Column("correct_then", Integer, nullable=False),  # What the learner was told.
    # A regrade rewrites the next four, and nothing else.
    Column("correct", Integer, nullable=False),
    Column("label", SafeText, nullable=False),
    Column("version", SafeText, nullable=False),
    Column("details", SafeText, nullable=False),
    Column("answer", SafeText, nullable=False),
    # This index covers progress and reports, so they never have to read learners' code.
    Index(
        "attempts_by_learner",
        *("learner", "lesson", "item", "correct", "label", "made", "id", "version"),
    ),
)

# New verdicts that an instructor has previewed and not yet applied.
previewed_verdicts = Table(
    "previewed_verdicts",
    metadata,
    Column("attempt", BigInteger, ForeignKey(attempts.c.id, ondelete="CASCADE"), primary_key=True),
    Column("correct", Integer),  # Null if the question can no longer grade the answer.
    Column("label", SafeText, nullable=False),
    Column("version", SafeText, nullable=False),
    Column("details", SafeText, nullable=False),
)

# The questions and challenges on a class's grade sheet, as its instructor last accepted it.
sheet_items = Table(
    "sheet_items",
    metadata,
    Column("class_id", SafeText, ForeignKey(classes.c.id, ondelete="CASCADE"), primary_key=True),
    Column("lesson", SafeText, primary_key=True),
    Column("item", SafeText, primary_key=True),
)

# Each lesson's sections as last offered, so that a renamed section can be recognised.
outlines = Table(
    "outlines",
    metadata,
    Column("lesson", SafeText, primary_key=True),
    Column("sections", SafeText, nullable=False),  # Titles by section id, in order.
)

"""The tables. A change here needs a migration in `migrations/versions/` and a new `REVISION`.

Times are seconds since 1970 UTC, flags are 0 or 1, and structures are JSON text, so a row reads
the same from SQLite and from PostgreSQL.
"""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, Table, Text

REVISION = "0002"

metadata = MetaData()

server = Table(
    "server",
    metadata,
    Column("secret", Text, primary_key=True),
    Column("visitor_bytes", BigInteger),  # The sum of `visitors.bytes`. Null until first counted.
)

# How much each anonymous learner has stored, and when they last saved. See `quota.py`.
visitors = Table(
    "visitors",
    metadata,
    Column("id", Text, primary_key=True),
    Column("bytes", BigInteger, nullable=False),
    Column("updated", Double, nullable=False),
    Index("visitors_by_age", "updated"),
)

classes = Table(
    "classes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("created", Double, nullable=False),
)

# Rostered learners. An anonymous learner has no row here, only an id in the tables below.
people = Table(
    "people",
    metadata,
    Column("id", Text, primary_key=True),
    Column("class_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("student_id", Text, nullable=False),
    Column("username", Text, nullable=False),
    Column("dropped", Integer, nullable=False, server_default="0"),
    Index("people_by_class", "class_id", "id"),
)

links = Table(
    "links",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("expires", Double, nullable=False),
    Index("links_by_holder", "holder"),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("kind", Text, nullable=False),  # Of the link that it was made with.
    Column("expires", Double, nullable=False),
    Index("sign_ins_by_holder", "holder"),
)

places = Table(
    "places",
    metadata,
    Column("learner", Text, primary_key=True),
    Column("lesson", Text, primary_key=True),
    Column("section", Text, nullable=False),
    Column("seen", Text, nullable=False),  # Section ids, with spaces between.
    Column("updated", Double, nullable=False),
)

work = Table(
    "work",
    metadata,
    Column("learner", Text, primary_key=True),
    Column("lesson", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("draft", Text, nullable=False),
    Column("stamp", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("updated", Double, nullable=False),
)

# Drafts that lost their place to another, which the learner can still restore.
earlier_drafts = Table(
    "earlier_drafts",
    metadata,
    Column("learner", Text, primary_key=True),
    Column("lesson", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("draft", Text, nullable=False),
    Column("kept", Double, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("learner", Text, nullable=False),
    Column("lesson", Text, nullable=False),
    Column("item", Text, nullable=False),
    Column("made", Double, nullable=False),
    Column("token", Text, nullable=False),
    Column("correct_then", Integer, nullable=False),  # What the learner was told.
    # A regrade rewrites the next four, and nothing else.
    Column("correct", Integer, nullable=False),
    Column("label", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("details", Text, nullable=False),
    Column("answer", Text, nullable=False),
    # Holds all that progress and reports need, so they never page through learners' code.
    Index(
        "attempts_by_learner",
        *("learner", "lesson", "item", "correct", "label", "made", "id", "version"),
    ),
)

# Verdicts that an instructor has previewed and not yet applied.
regrades = Table(
    "regrades",
    metadata,
    Column("learner", Text, primary_key=True),
    Column("attempt", BigInteger, primary_key=True, autoincrement=False),
    Column("correct", Integer),  # Null if the answer no longer has a meaning.
    Column("label", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("details", Text, nullable=False),
)

# The questions and challenges on a class's grade sheet, as its instructor last accepted it.
sheet_items = Table(
    "sheet_items",
    metadata,
    Column("class_id", Text, primary_key=True),
    Column("lesson", Text, primary_key=True),
    Column("item", Text, primary_key=True),
)

# Each lesson's sections as last offered, so that a renamed section can be recognised.
outlines = Table(
    "outlines",
    metadata,
    Column("lesson", Text, primary_key=True),
    Column("sections", Text, nullable=False),  # Titles by section id, in order.
)

"""The size limits of an audit."""

MAX_MEGABYTES = 100
MAX_BYTES = MAX_MEGABYTES * 1_000_000
MAX_GROUPS = 20
TOO_LARGE = (
    f"This file is larger than {MAX_MEGABYTES} MB, which is the limit. Keep only the columns "
    "that the audit needs, or a random sample of the rows."
)

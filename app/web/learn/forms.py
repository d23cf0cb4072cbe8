"""Reads what a lesson's page posts: one block's form, or without JavaScript all of them at once.

In the second case each block sends a `_block` field, with its id and the names that are its own.
A name that an earlier block has taken is sent as `name@id`. See `page_form.py`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from flask import abort, request
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import HTTPException

from app.blocks.base import Fields

MAX_FIELDS = 1000
"""The most fields that one block's form may have."""
_NOT_TYPED = {
    *("_block", "_owner", "action", "base", "case", "drawn", "example", "late", "original"),
    *("quiet", "restore", "shown", "stamp", "step", "swap", "to", "token"),
}


def read_forms(pressed: str) -> dict[str, Fields]:
    """The fields by block id. Those that no block claims belong to the one that was pressed."""
    sent = request.form if request.method == "POST" else request.args
    forms: dict[str, dict[str, list[str]]] = defaultdict(dict, {pressed: {}})
    claims = (claim.partition(" ") for claim in sent.getlist("_block"))
    owners = {name: block for block, _, names in claims for name in names.split()}
    for key, texts in sent.lists():
        if any("\0" in text for text in texts):
            abort(400, "The text holds an invisible NUL character. Delete it, or type it again.")
        name, _, block = key.partition("@")
        form = forms[block or owners.get(name, pressed)]
        form[name] = [text.replace("\r\n", "\n") for text in texts]
    if any(sum(map(len, form.values())) > MAX_FIELDS for form in forms.values()):
        abort(400, f"A form may have at most {MAX_FIELDS:,} fields.")
    return {block: Fields(form) for block, form in forms.items()}


def typed_texts() -> list[str]:
    """What the learner typed into this request, for an error page to give back."""
    try:
        fields = request.form.items(multi=True)
        return [text for key, text in fields if text and key.partition("@")[0] not in _NOT_TYPED]
    except HTTPException:
        return []


class Uploads(Mapping[str, bytes]):
    """One block's files, read only when it asks, so that waiting uploads stay on disk."""

    def __init__(self, block_id: str) -> None:
        self._files: dict[str, FileStorage] = {}
        for key, upload in request.files.items():
            name, _, block = key.partition("@")
            if block in ("", block_id):
                self._files[name] = upload

    def __getitem__(self, name: str) -> bytes:
        if name not in self:
            raise KeyError(name)
        self._files[name].stream.seek(0)
        return self._files[name].stream.read()

    def __contains__(self, name: object) -> bool:
        return bool(self._files.get(str(name)))

    def __iter__(self) -> Iterator[str]:
        return (name for name, upload in self._files.items() if upload)

    def __len__(self) -> int:
        return sum(1 for _ in self)

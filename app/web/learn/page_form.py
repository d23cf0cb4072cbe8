"""Makes a lesson's whole page one form, so that without JavaScript any press saves all of it.

Each block has a form of its own, and a browser sends only one. So every control is pointed at the
page's form with the `form` attribute, and every link gets a twin that submits that form. Blocks'
templates need not know about this. `forms.py` reads the result, and `_page.js` undoes it. The form
must also work when that script has not arrived, so none of its fields is inside `<noscript>`.

The page is our own markup: values stand in double quotes, and `<` is escaped outside tags.
"""

import re
from dataclasses import dataclass, field

from markupsafe import Markup

_BLOCK_FORM = re.compile(r'(<form [^>]*data-for="([^"]+)"[^>]*>)(.*?)</form>', re.DOTALL)
_CONTROL = re.compile(r"<(input|select|textarea|button)\b([^>]*)>")
_LINK = re.compile(r'<a( [^>]*?)?(?<= )href="([^"#][^"]*)"([^>]*)>(.*?)</a>', re.DOTALL)
_ELSEWHERE = re.compile(r"//|[a-z][a-z\d+.-]*:", re.IGNORECASE)


def as_one_form(page: str, address: str, owner: str) -> Markup:
    """`address` is where the page's form posts, and `owner` says whom the page was made for."""
    joiner = _Joiner(address)
    page = _LINK.sub(_with_twin, _BLOCK_FORM.sub(joiner.join, page))
    # Enter presses a form's first button. If it is unclear which block is meant, it only saves.
    enter = joiner.enter[0] if len(joiner.enter) == 1 else ' form="_page"'
    opening = (
        f"<button hidden{enter}></button>"
        f'<input type="hidden" form="_page" name="_owner" value="{owner}">'
    )
    return Markup(page.replace("<header ", f"{opening}<header ", 1))


@dataclass
class _Joiner:
    address: str
    owners: dict[str, str] = field(default_factory=dict)
    """The first block to use each name. It keeps the name as it is."""
    enter: list[str] = field(default_factory=list)
    """For each block with a field in which Enter submits, the attributes of its first button."""

    def join(self, form: re.Match[str]) -> str:
        opening, block, controls = form.groups()
        upload = ' formenctype="multipart/form-data"' if "enctype=" in opening else ""
        buttons: list[str] = []
        takes_enter = False

        def point_at_page(control: re.Match[str]) -> str:
            nonlocal takes_enter
            tag, attributes = control.groups()
            name = _value(attributes, "name")
            if name and self.owners.setdefault(name, block) != block:
                attributes = attributes.replace(f' name="{name}"', f' name="{name}@{block}"')
            added = ' form="_page"'
            if tag == "button":
                shows = _value(attributes, "data-shows") or block
                added += f' formaction="{self.address}?block={block}#{shows}"{upload}'
                sends = (f' {key}="{_value(attributes, key)}"' for key in ("name", "value"))
                buttons.append("".join(sends) + added)
            takes_enter |= tag == "input" and _value(attributes, "type") != "hidden"
            return f"<{tag}{attributes}{added}>"

        controls = _CONTROL.sub(point_at_page, controls)
        self.enter += buttons[:1] if takes_enter else []
        claim = " ".join([block, *(name for name, owner in self.owners.items() if owner == block)])
        marker = f'<input type="hidden" form="_page" name="_block" value="{claim}">'
        return f"{opening}{controls}{marker}</form>"


def _with_twin(link: re.Match[str]) -> str:
    """A form cannot lead to another site, so such a link opens in a new tab instead."""
    before, address, after, label = link.groups("")
    rest = f"{before}{after}".rstrip()
    if " download" in rest or " data-plain" in rest:
        return link[0]
    if _ELSEWHERE.match(address):
        twin = f'<a href="{address}" target="_blank"{rest}>{label}</a>'
    else:
        twin = (
            f'<button role="link" form="_page" name="to" value="{address}"{rest}>{label}</button>'
        )
    return f'<a href="{address}"{rest} data-twin>{label}</a><noscript>{twin}</noscript>'


def _value(attributes: str, name: str) -> str:
    found = re.search(f' {name}="([^"]*)"', attributes)
    return found[1] if found else ""

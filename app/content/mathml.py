"""Adjusts Temml's MathML for browsers, brackets its computed values and sanitises it."""

import re
import unicodedata
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

import nh3
from markupsafe import Markup

from app.content.colours import check_colour

_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
    *("mfrac", "msqrt", "mroot", "menclose", "mtable", "mtr", "mtd"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mmultiscripts", "mprescripts", "none"),
}
_ATTRIBUTES = {
    *("class", "style", "display", "displaystyle", "scriptlevel", "notation", "linethickness"),
    *("mathvariant", "mathsize", "mathcolor", "mathbackground", "columnalign", "rowspacing"),
    *("width", "height", "depth", "voffset", "lspace", "rspace", "minsize", "maxsize"),
    *("form", "fence", "separator", "stretchy", "symmetric", "largeop", "movablelimits"),
    *("accent", "accentunder", "linebreak"),
}
_SIDES = ("top", "right", "bottom", "left")
_STYLES = {
    *("--colour", "background-color", "font-family", "font-style", "font-weight", "math-depth"),
    *("display", "justify-content", "text-align", "width", "height", "position", "transform"),
    *("border", "padding", "margin-left", *_SIDES),
    *(f"{box}-{side}" for box in ("border", "padding") for side in _SIDES),
}
_CLEANER = nh3.Cleaner(tags=_TAGS, attributes={"*": _ATTRIBUTES}, filter_style_properties=_STYLES)

_TOKENS = ("mi", "mn", "mo", "mtext")
_ROWS = ("math", "mrow", "mstyle", "mpadded")
_SCRIPTED = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
_FUNCTION_APPLICATION = "\u2061"
_NEVER_LARGE = {*"⊕⊖⊗⊘⊙"}  # Firefox takes some of these for large operators, like ∑.
_PRODUCT_SIGNS = {*"×⋅·∗⊙⊗÷/"}


def is_empty(markup: str) -> bool:
    return re.fullmatch(r"<math[^>]*>\s*</math>", markup) is not None


def finish(markup: str) -> Markup:
    """Make Temml's output ready for a page, or raise `ValueError`."""
    try:
        root = fromstring(markup)
    except ParseError:
        raise ValueError("it holds a character that cannot be shown. Type it again.") from None
    for element in root.iter():
        if element.tag == "a":
            raise ValueError(
                r"formulas are not numbered automatically. Number one with \tag{1}, and write (1) "
                "to refer to it."
            )
        _adjust(element)
    try:
        _bracket_values(root)
        written = tostring(root, encoding="unicode", short_empty_elements=False)
    except RecursionError:
        raise ValueError("it is nested too deeply. Split it.") from None
    clean = _CLEANER.clean(written)
    if clean.count("<") != written.count("<"):  # The sanitiser removed part of the formula.
        raise ValueError("it uses a command that cannot be shown here. Write it another way.")
    return Markup(clean)


def _adjust(element: Element) -> None:
    """Fix the details in which browsers would show Temml's output differently from LaTeX."""
    if element.tag == "math":  # The style sheet decides how a formula sits in the page.
        element.attrib.pop("style", None)
        element.attrib.pop("class", None)
    element[:] = [child for child in element if child.tag != "span"]  # An automatic number.
    if element.tag in _TOKENS and len(element):
        _make_row(element)
    if element.tag == "mo":
        # Fonts draw ≠ better than = with a stroke laid over it.
        element.text = unicodedata.normalize("NFC", element.text or "")
        if element.text in _NEVER_LARGE:
            element.set("largeop", "false")
    if element.tag in _SCRIPTED:
        for operator in (found for script in element[1:] for found in script.iter("mo")):
            operator.attrib = {"lspace": "0", "rspace": "0"} | operator.attrib
    check_colour(element.get("mathbackground", ""))
    # Temml gives an undefined colour to the empty cells that fill a short row.
    if style := element.get("style", "").replace("color:undefined;", ""):
        for colour in re.findall(r"(?:color:|solid )\s*(\w+)(?:;|$)", style):
            check_colour(colour)
        if [child.tag for child in element] == ["mn"] and "font-family:Cambria" in style:
            style = "font-weight:bold"  # \boldsymbol{0} is upright.
        # The style sheet applies this colour, and makes it lighter on a dark page.
        element.set("style", re.sub(r"(?<![\w-])color:", "--colour:", style))


def _make_row(token: Element) -> None:
    r"""Temml puts elements inside an <mo> for \mathop{ab}, where HTML allows only text."""
    if token.text:
        token.insert(0, Element(token.tag))
        token[0].text, token.text = token.text, None
    token.tag = "mrow"
    token.insert(0, Element("mspace", width=token.attrib.pop("lspace", "0")))
    token.append(Element("mspace", width=token.attrib.pop("rspace", "0")))


def _bracket_values(element: Element) -> None:
    """Bracket each computed value that would otherwise be misread, as -2 is in -2² or 3 - -2."""
    if element.tag in _ROWS or element.tag in ("mtd", "msqrt", "menclose"):
        row = [item for child in element for item in _flatten(child)]
        for before, item, after in zip([None, *row], row, [*row[1:], None], strict=False):
            if _is_misread(item, before, after):
                _bracket(item)
    else:
        row = list(element)
        if element.tag in ("msup", "msubsup"):
            base = [*_flatten(row[0])]
            if len(base) == 1 and _value_kind(base[0]):
                _bracket(base[0])
    for item in row:
        _bracket_values(item)


def _flatten(element: Element) -> Iterator[Element]:
    """The items that a reader sees in a row, without grouping and thin spaces."""
    if element.tag in _ROWS and not _value_kind(element):
        for child in element:
            yield from _flatten(child)
    elif element.tag != "mspace" or re.match(r"[1-9]", element.get("width", "")):
        yield element


def _value_kind(element: Element) -> str:
    found = re.search(r"\bvalue-(\w+)", element.get("class", ""))
    return found[1] if found else ""


def _is_misread(item: Element, before: Element | None, after: Element | None) -> bool:
    if not (kind := _value_kind(item)):
        return False
    left, right = _role(before, "postfix"), _role(after, "prefix")
    if right == "!" or left in ("/", "÷"):
        return True
    if kind == "product":
        return False
    if left in {"operand", _FUNCTION_APPLICATION, *"−±∓∑∏", *_PRODUCT_SIGNS}:
        return True
    return right in {"operand", *_PRODUCT_SIGNS} if kind == "sum" else left == "+"


def _role(neighbour: Element | None, facing_form: str) -> str:
    """Classify a value's neighbour: "operand", an operator's sign, or "" for anything else."""
    while neighbour is not None and neighbour.tag in _SCRIPTED:
        neighbour = neighbour[0]
    if neighbour is None or neighbour.tag in ("mtext", "mspace"):
        return ""
    text = neighbour.text or ""
    if neighbour.tag == "mo" and neighbour.get("form") == facing_form and neighbour.get("fence"):
        return "operand"
    return text if neighbour.tag == "mo" or text in {*"/|‖!"} else "operand"


def _bracket(value: Element) -> None:
    for position, sign in ((0, "("), (len(value) + 1, ")")):
        bracket = Element("mo", stretchy="false")
        bracket.text = sign
        value.insert(position, bracket)

"""MathML as one line of text, such as 1/2 or x^2, for places that cannot show markup."""

import re
from xml.etree.ElementTree import Element, fromstring

_FORMS = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    **dict.fromkeys(("msup", "mover"), "{}^{}"),
    **dict.fromkeys(("msub", "munder"), "{}_{}"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_{}^{}"),
}
_SEPARATORS = {"mtable": "; ", "mtr": " "}
_COMBINING = dict(
    zip("‾¯ˉˆ^~˜˙¨→ˇ", "\u0304\u0304\u0304\u0302\u0302\u0303\u0303\u0307\u0308\u20d7\u030c",
        strict=True)
)  # fmt: skip
_ENCLOSURES = {"top": "\u0305", "bottom": "\u0332"}
_END = "\0"  # Follows a script or a fraction, so that x^2 y does not become x^2y.
_STRUCK = "\u0336"
_SMALL = {
    "^": dict(zip("0123456789+−in⊤T", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁱⁿᵀᵀ", strict=True)),
    "_": dict(zip("0123456789+−ijknt", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₙₜ", strict=True)),
}


def linear(markup: str, small_scripts: bool = False) -> str:
    """With `small_scripts`, write x² for x^2 wherever Unicode has the characters."""

    def write(element: Element) -> str:
        parts = [write(child) for child in element]
        whole = (element.text or "") + "".join(parts)
        match element.tag:
            case "mphantom":
                return ""
            case "mspace":
                return " " if re.match(r"[\d.]*[1-9]", element.get("width", "")) else ""
            case "msqrt":
                return f"√({whole})"
            case "menclose":
                line = _ENCLOSURES.get(element.get("notation", ""), "")
                line = _STRUCK if "strike" in element.get("notation", "") else line
                return "".join(character + line for character in whole)
            case "mtable" | "mtr":
                return _SEPARATORS[element.tag].join(filter(None, parts))
            case "mfrac" if re.fullmatch(r"0[a-z]*", element.get("linethickness", "")):
                return "; ".join(parts)
            case "mover" if parts[1] in _COMBINING:
                return _grouped(parts[0]) + _COMBINING[parts[1]]
            case "msup" if re.fullmatch("[′″‴]+", parts[1]):
                return whole
            case "mfrac" | "mroot":
                return _FORMS[element.tag].format(*map(_grouped, parts)) + _END
            case tag if tag in _FORMS:
                signs = re.findall("[_^]", _FORMS[tag])
                return _grouped(parts[0]) + "".join(map(script, signs, parts[1:])) + _END
        return whole

    def script(sign: str, text: str) -> str:
        if small_scripts and text and set(text) <= _SMALL[sign].keys():
            return "".join(_SMALL[sign][character] for character in text)
        return sign + _grouped(text)

    text = write(fromstring(str(markup).replace("&nbsp;", " ")))
    text = re.sub(rf"{_END}(?=\w)", " ", text)
    return " ".join(re.sub(f"[{_END}\u200b\u2061-\u2064\ufe00\ufe01]", "", text).split())


def _grouped(text: str) -> str:
    text = text.strip(" " + _END)
    is_one = re.fullmatch(r"[\w.\u0300-\u036f]*|.|\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]", text)
    return text if is_one else f"({text})"

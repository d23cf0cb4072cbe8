"""Checks that a browser will be able to show an image file."""

import struct
import zlib
from xml.parsers import expat

_PNG = b"\x89PNG\r\n\x1a\n"
_SVG = "http://www.w3.org/2000/svg"


def check_image(name: str, content: bytes) -> None:
    """Raise ValueError if the file is not an image, or is cut short. Pixels are not decoded."""
    if name.lower().endswith(".svg"):
        _check_svg(name, content)
        return
    # Browsers go by the first bytes, so a JPEG that is named .png still shows.
    if content.startswith(_PNG):
        whole = _png_is_whole(content)
    elif content.startswith(b"\xff\xd8\xff"):
        whole = b"\xff\xd9" in content
    elif content.startswith((b"GIF87a", b"GIF89a")):
        whole = b"\x00;" in content[-1024:]
    elif content.startswith(b"RIFF") and content[8:12] == b"WEBP":
        whole = len(content) >= 8 + int.from_bytes(content[4:8], "little")
    else:
        raise ValueError(f"“{name}” does not hold a PNG, JPEG, GIF or WebP image. Save it again.")
    if not whole:
        raise ValueError(f"“{name}” is damaged or cut short. Save or copy it again.")


def _png_is_whole(content: bytes) -> bool:
    """Each chunk is a length, a type, data and a checksum. The last has the type IEND."""
    start = len(_PNG)
    while start + 12 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        end = start + 8 + length
        is_intact = zlib.crc32(content[start + 4 : end]).to_bytes(4) == content[end : end + 4]
        if not is_intact and kind[:1].isupper():  # Browsers skip a damaged chunk of metadata.
            return False
        if kind == b"IEND":
            return True
        start = end + 4
    return False


def _check_svg(name: str, content: bytes) -> None:
    tags: list[str] = []
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = lambda tag, _: tags.append(tag)
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise ValueError(f"“{name}” is not valid SVG ({error}). Save it again.") from None
    if tags[0] != f"{_SVG} svg":
        raise ValueError(f'Browsers show “{name}” only if it starts with <svg xmlns="{_SVG}">.')

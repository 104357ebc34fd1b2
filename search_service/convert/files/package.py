"""An Office or OpenDocument file as a ZIP of XML parts, which can be read and replaced."""

import posixpath
import re
from io import BytesIO
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring, tostring
from zipfile import ZipFile

from search_service.errors import TooLarge

MAX_UNPACKED_BYTES = 200 * 2**20
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

_PREFIX = re.compile(rb"""xmlns:(?!ns\d+=|xsi=|xs=|dc=|rdf=|html=)([\w.-]+)=["']([^"']*)""")
_MEDIA_FOLDERS = ("/media/", "Pictures/", "/fonts/")


class Relation(NamedTuple):
    kind: str  # The last word of its type, such as "footer".
    target: str  # The name of a part, or an address.


class Package:
    def __init__(self, data: bytes) -> None:
        self._zip = ZipFile(BytesIO(data))
        if sum(member.file_size for member in self._zip.infolist()) > MAX_UNPACKED_BYTES:
            raise TooLarge(
                f"The file unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB. Open it in a browser."
            )
        self._names = {_key(name): name for name in self._zip.namelist()}
        # Those read or replaced so far.
        self._parts: dict[str, bytes] = {}
        self._relations: dict[str, dict[str, Relation]] = {}

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._names

    @property
    def main(self) -> str:
        return self.related("", "officeDocument")[0]

    def read(self, part: str) -> bytes:
        name = self._names[_key(part)]
        if name not in self._parts:
            self._parts[name] = self._zip.read(name)
        return self._parts[name]

    def stream(self, part: str) -> IO[bytes]:
        """For a part too large to keep."""
        return self._zip.open(self._names[_key(part)])

    def xml(self, part: str) -> Element:
        return fromstring(self.read(part))

    def relations(self, part: str) -> dict[str, Relation]:
        """By id. Those that lead to a missing part are left out."""
        if part in self._relations:
            return self._relations[part]
        found = self._relations[part] = {}
        for link in self.xml(relations_part(part)) if relations_part(part) in self else ():
            kind, target = link.get("Type", "").rpartition("/")[2], link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", posixpath.dirname(part), target))
                if target not in self:
                    continue
            found[link.get("Id", "")] = Relation(kind, target)
        return found

    def related(self, part: str, *kinds: str) -> list[str]:
        return [link.target for link in self.relations(part).values() if link.kind in kinds]

    def replace(self, part: str, root: Element) -> None:
        # ElementTree renames prefixes, but attributes such as Requires="wps" name the old ones.
        for prefix, uri in _PREFIX.findall(self.read(part)) if part in self else ():
            root.set(f"xmlns:{prefix.decode()}", uri.decode())
        name = self._names.setdefault(_key(part), part.lstrip("/"))
        self._parts[name] = tostring(root, "unicode").encode()

    def saved(self) -> bytes:
        """The file with its replaced parts. Pictures are not read, so each shrinks to a byte."""
        return zipped(
            {
                name: b"0" if any(folder in name for folder in _MEDIA_FOLDERS) else self.read(name)
                for name in self._names.values()
            }
        )


def zipped(parts: dict[str, bytes]) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as package:
        for name, data in parts.items():
            package.writestr(name, data)
    return buffer.getvalue()


def relations_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def namespace(element: Element) -> str:
    """Such as "{uri}". The Strict and Transitional forms of a format differ in it."""
    return element.tag[: element.tag.find("}") + 1]


def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """An attribute's value, whatever its namespace."""
    pairs = element.items() if element is not None else ()
    return next((value for key, value in pairs if local_name(key) == name), default)


def relation_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith("relationships}id")), "")


def is_on(flag: Element | None) -> bool:
    """A flag such as <strike/>, which `val` can turn off."""
    return flag is not None and attribute(flag, "val") not in ("0", "false", "off")


def paragraph_texts(element: Element) -> list[str]:
    texts = (
        "".join(run.text or "" for run in paragraph.iterfind(".//{*}t"))
        for paragraph in element.iterfind(".//{*}p")
    )
    return [text for text in texts if text.strip()]


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()

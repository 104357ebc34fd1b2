"""Keep storage from showing a macro's body that is not meant for this reader."""

import re
from collections.abc import Iterable, Iterator
from html import unescape

from selectolax.lexbor import LexborNode

from search_service.convert import dom, placeholders, storage_macros, storage_tree
from search_service.convert.storage_html import UNSEEN, note
from search_service.convert.storage_tree import BODY_TAGS, MACRO_TAGS, Element

_TAG = re.compile(r"<[^<>]*+>")


def without_restricted(storage: str) -> str:
    """The storage without the content of macros that may be meant for some readers only."""
    if storage_macros.SELF_CONTAINED.issuperset(storage_tree.macro_names(storage)):
        return storage
    tree = storage_tree.parse(storage)
    for macro in list(tree.descendants(*MACRO_TAGS)):
        if storage_macros.restricts(macro.name, parameters := macro.parameters):
            sources = (parameters.get(name) for name in storage_macros.SOURCE_PARAMETERS)
            for part in filter(None, (macro.child(*BODY_TAGS), *sources)):
                part.children = []
    return tree.markup


def drop_unshown_bodies(macros: Iterable[Element], view: LexborNode) -> None:
    """Puts a note in place of each body, nested ones too, of which `view` lacks most words.

    A macro that the server renders may withhold its body under a name that does not say so.
    """
    shown = dom.words(view)
    frames = filter(placeholders.awaits_content, placeholders.find(view))
    exempt = storage_macros.SELF_CONTAINED | set(map(placeholders.name_of, frames))
    for macro in [at for outer in macros for at in (outer, *outer.descendants(*MACRO_TAGS))]:
        body = macro.child(*BODY_TAGS)
        if body and macro.name not in exempt:
            words = set(_own_words(body))
            if len(words - shown) > len(words & shown):
                body.children = [note("left out, as Confluence did not show this content")]


def _own_words(element: Element) -> Iterator[str]:
    """Without those of apps' macros inside, which are judged on their own."""
    for child in element.children:
        if isinstance(child, str):
            yield from re.findall(r"\w+", unescape(_TAG.sub(" ", child)))
        elif child.tag not in UNSEEN and (
            child.tag not in MACRO_TAGS or child.name in storage_macros.SELF_CONTAINED
        ):
            yield from _own_words(child)

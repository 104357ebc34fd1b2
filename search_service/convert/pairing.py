"""Which macro of a page's storage each macro of its rendered view came from."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from search_service.convert import dom, placeholders
from search_service.convert.storage_tree import Element


def sources(rendered: Sequence[LexborNode], stored: Sequence[Element]) -> dict[int, Element]:
    """By each node's `mem_id`. A macro whose source is in any doubt has none."""
    by_name: dict[str, list[Element]] = defaultdict(list)
    for macro in stored:
        by_name[macro.name].append(macro)
    shown: dict[str, list[LexborNode]] = defaultdict(list)
    for node in rendered:
        shown[placeholders.name_of(node)].append(node)
    return {
        node.mem_id: macro for name in shown for node, macro in _pairs(shown[name], by_name[name])
    }


def _pairs(nodes: list[LexborNode], macros: list[Element]) -> list[tuple[LexborNode, Element]]:
    node_ids = [dom.attribute(node, "data-macro-id") for node in nodes]
    macro_ids = [macro.attributes.get("ac:macro-id", "") for macro in macros]
    if len(nodes) == len(macros) and all(
        one == other or not (one and other) for one, other in zip(node_ids, macro_ids, strict=True)
    ):
        return list(zip(nodes, macros, strict=True))
    # A copied macro keeps its id, so only an id that stands once tells anything.
    counts = Counter(macro_ids)
    by_id = {at: macro for at, macro in zip(macro_ids, macros, strict=True) if counts[at] == 1}
    return [
        (node, by_id[at]) for node, at in zip(nodes, node_ids, strict=True) if at and at in by_id
    ]

"""Calls on the generated wiki: each with what its answer must hold, and the peer's nearest call."""

from dataclasses import dataclass

import msgspec

from tests.benchmarks import wiki
from tests.benchmarks.clients import expect
from tests.support.service import ALICE


@dataclass
class Call:
    tool: str
    arguments: dict
    expected: list[str]
    peer: "Call | None" = None

    def lacking(self, reply):
        text = msgspec.json.encode(reply)
        return [part for part in self.expected if part.encode() not in text]

    async def make(self, client):
        reply = await client.call(self.tool, **self.arguments)
        expect(not gaps(reply), f"{self.tool} {self.arguments}: {gaps(reply)}")
        lacking = self.lacking(reply)
        expect(not lacking, f"{self.tool} {self.arguments} lacks {lacking}: {str(reply)[:300]}")


def gaps(reply):
    """The warnings that make an answer partial. A long text's outline is always cut short."""
    warnings = reply.get("warnings", []) if isinstance(reply, dict) else []
    return [warning for warning in warnings if not warning.startswith("The outline")]


def search(page, limit=10, **options):
    """Asks for the page by the words of its title."""
    asked = {"query": wiki.question(page), "limit": limit}
    peer = Call(
        "confluence_search", asked | {"spaces_filter": options.get("space_key")}, _ids(page)
    )
    return Call("search_content", asked | options, _ids(page), peer)


def cql(page, limit=10):
    pages = range(page, page + limit)
    query, expected = f"id IN ({', '.join(map(str, pages))})", _ids(*pages)
    peer = Call(
        "confluence_search", {"query": f"type = page AND {query}", "limit": limit}, expected
    )
    return Call(
        "search_by_cql", {"cql": f"type = page AND {query}", "limit": limit}, expected, peer
    )


def read(page):
    """Whole, as the peer gives it, unless it is past the largest budget."""
    peer = Call("confluence_get_page", {"page_id": str(page)}, _both_ends(page))
    expected = [wiki.first_word(page)] if page == wiki.PAGE_5_MB else _both_ends(page)
    return Call("read_content", {"content_id": str(page), "max_chars": 200_000}, expected, peer)


def read_pdf(number):
    """The peer only downloads the file."""
    peer = Call("confluence_download_attachment", {"attachment_id": str(number)}, ['"blob"'])
    return Call("read_content", {"content_id": str(number)}, [wiki.first_word(number)], peer)


def html(page):
    asked = {"page_id": str(page)}
    peer = Call("confluence_get_page", asked | {"convert_to_markdown": False}, _both_ends(page))
    return Call("get_page_content", asked, _both_ends(page), peer)


def children(page):
    """The peer lists 50 at most."""
    expected = _ids(*wiki.CHILDREN[page])
    asked = {"parent_id": str(page), "limit": 50, "include_folders": False}
    peer = Call("confluence_get_page_children", asked, expected[:50])
    return Call("get_page_children", {"page_id": str(page)}, expected, peer)


def tree(page):
    return Call("get_page_children", {"page_id": str(page), "depth": 5}, _ids(*wiki.CHILDREN[page]))


def history(page):
    return Call("get_page_history", {"page_id": str(page)}, ['"number"'])


def changes(limit):
    return Call("list_changes", {"since": "100y", "limit": limit}, ['"author"'])


def alternatives(page):
    """The question, and three other wordings that each have some words of the title."""
    words = wiki.title(page).lower().split()
    return search(page, alternatives=[" ".join(words[at : at + 3]) for at in range(3)])


def spaces():
    return Call("list_spaces", {}, [f'"key":"{key}"' for key in wiki.SPACES])


def health():
    return Call("confluence_health", {}, ['"ok":true', ALICE.username])


def _ids(*pages):
    return [f'"id":"{page}"' for page in pages]


def _both_ends(page):
    return [wiki.first_word(page), wiki.last_word(page)]

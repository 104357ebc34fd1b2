"""Comment threads as Markdown: a reply is quoted under the comment that it answers."""

from collections.abc import Iterator, Sequence
from datetime import UTC

from search_service.confluence.model import Comment
from search_service.convert.markdown import to_markdown

HEADING = "Comments"
_DEEPEST_QUOTE = 6


def is_their_heading(name: str) -> bool:
    return name.lstrip("# ").casefold() == HEADING.casefold()


def all_comments(threads: Sequence[Comment]) -> Iterator[tuple[int, Comment]]:
    """Each comment in reading order, with its depth."""
    stack = [(0, comment) for comment in reversed(threads)]
    while stack:
        depth, comment = stack.pop()
        yield depth, comment
        stack += [(depth + 1, reply) for reply in reversed(comment.replies)]


def comments_markdown(threads: Sequence[Comment], site_url: str) -> str:
    blocks = []
    for depth, comment in all_comments(threads):
        text = f"{_byline(comment, depth)}\n\n{to_markdown(comment.content.view or '', site_url)}"
        # Quoted even at the top, so that a comment's headings are not taken for the page's.
        prefix = "> " * min(depth + 1, _DEEPEST_QUOTE)
        blocks.append("\n".join((prefix + line).rstrip() for line in text.strip().splitlines()))
    return f"# {HEADING}\n\n" + ("\n\n".join(blocks) or "There are none.")


def appended(markdown: str, appendix: str) -> str:
    return f"{markdown}\n\n{appendix}".lstrip("\n")


def _byline(comment: Comment, depth: int) -> str:
    content = comment.content
    parts = [f"**{content.author or 'Unknown author'}**" + (" replied" if depth else "")]
    if content.modified:
        parts.append(f"{content.modified.astimezone(UTC):%Y-%m-%d %H:%M} UTC")
    if comment.anchor and not depth:
        parts.append(f"on “{' '.join(comment.anchor.split())}”")
    if comment.resolved and not depth:
        parts.append("resolved")
    return ", ".join(parts) + ":"

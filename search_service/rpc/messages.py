"""The protobuf messages that several responses share."""

from confluence_search.v1 import content_pb2
from search_service.confluence.model import Content, Ref, Space
from search_service.confluence.trees.source import Node
from search_service.search.request import Hit


def hit(found: Hit, explain: bool = False) -> content_pb2.Hit:
    content = found.content
    message = content_pb2.Hit(
        id=content.id,
        type=content.type,
        title=content.title,
        url=content.url,
        space=space_of(content),
        version=version(content),
        excerpt=found.excerpt,
        section=found.section,
        section_url=found.section_url,
        status=content.status,
        labels=content.labels,
        score=found.score,
        breadcrumb=breadcrumb(content),
        container=ref(content.container) if content.container else None,
    )
    if explain:
        for name, value in found.signals.items():
            message.signals.add(name=name, value=value)
    if content.expansions:
        message.expansions.update(content.expansions)
    return message


def change(content: Content) -> content_pb2.Hit:
    message = hit(Hit(content, {}, content.excerpt))
    message.author = content.author
    return message


def child(content: Content) -> content_pb2.Child:
    return content_pb2.Child(
        id=content.id,
        title=content.title,
        type=content.type,
        version=version(content),
        status=content.status,
    )


def branch(node: Node) -> content_pb2.Child:
    return content_pb2.Child(
        id=node.id,
        title=node.title,
        type="" if node.type == "page" else node.type,
        status=node.status,
        has_more=not node.is_whole,
        children=map(branch, node.children),
    )


def space(listed: Space) -> content_pb2.Space:
    return content_pb2.Space(
        key=listed.key, name=listed.name, type=listed.type, url=listed.url, status=listed.status
    )


def space_of(content: Content) -> content_pb2.Space | None:
    return space(content.space) if content.space.key else None


def version(content: Content) -> content_pb2.Version | None:
    if not content.version:
        return None
    message = content_pb2.Version(number=content.version)
    if content.modified:
        message.when.FromDatetime(content.modified)
    return message


def breadcrumb(content: Content) -> list[str]:
    return [ancestor.title for ancestor in content.ancestors if ancestor.title]


def ref(named: Ref) -> content_pb2.ContentRef:
    return content_pb2.ContentRef(id=named.id, title=named.title)

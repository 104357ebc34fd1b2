"""The service's results as protobuf messages."""

from confluence_search.v1 import content_pb2
from confluence_search.v1 import search_service_pb2 as pb
from search_service.browsing import Page
from search_service.confluence.model import Content, Ref, Space
from search_service.reading.reader import Reading
from search_service.search.request import Hit, SearchResult


def search_response(result: SearchResult, explain: bool) -> pb.SearchContentResponse:
    return pb.SearchContentResponse(
        results=[hit(found, explain) for found in result.hits],
        warnings=result.warnings,
        hint=result.hint,
        searches=result.searches if explain else (),
    )


def hit(found: Hit, explain: bool = False) -> content_pb2.Hit:
    content = found.content
    message = content_pb2.Hit(
        id=content.id,
        type=content.type,
        title=content.title,
        url=content.url,
        space=_space_of(content),
        version=_version(content),
        excerpt=found.excerpt,
        section=found.section,
        score=found.score,
        breadcrumb=_breadcrumb(content),
        container=_ref(content.container) if content.container else None,
    )
    if explain:
        for name, value in found.signals.items():
            message.signals.add(name=name, value=value)
    if content.expansions:
        message.expansions.update(content.expansions)
    return message


def page_response(page: Page) -> pb.GetPageContentResponse:
    content = page.content
    return pb.GetPageContentResponse(
        id=content.id,
        title=content.title,
        url=content.url,
        space=_space_of(content),
        version=_version(content),
        view_html=page.view,
        ancestors=map(_ref, content.ancestors),
        children=map(child, page.children),
        warnings=page.warnings,
    )


def read_response(reading: Reading, with_context: bool) -> pb.ReadContentResponse:
    content, portion = reading.content, reading.portion
    response = pb.ReadContentResponse()
    if with_context:
        response = pb.ReadContentResponse(
            space=_space_of(content),
            version=_version(content),
            author=content.author,
            breadcrumb=_breadcrumb(content),
            container=_ref(content.container) if content.container else None,
            labels=content.labels,
        )
    response.id, response.type = content.id, content.type
    response.title, response.url = content.title, content.url
    response.markdown, response.total_chars = portion.markdown, portion.total_chars
    response.next_cursor = portion.next_cursor
    response.warnings.extend(reading.warnings)
    for entry in portion.outline:
        response.outline.add(level=entry.level, heading=entry.heading, chars=entry.chars)
    for file in reading.attachments:
        response.attachments.add(
            id=file.id, title=file.title, media_type=file.media_type, file_size=file.file_size
        )
    return response


def child(content: Content) -> content_pb2.Child:
    return content_pb2.Child(
        id=content.id, title=content.title, type=content.type, version=_version(content)
    )


def space(listed: Space) -> content_pb2.Space:
    return content_pb2.Space(key=listed.key, name=listed.name, type=listed.type, url=listed.url)


def _space_of(content: Content) -> content_pb2.Space | None:
    return space(content.space) if content.space.key else None


def _version(content: Content) -> content_pb2.Version | None:
    if not content.version:
        return None
    version = content_pb2.Version(number=content.version)
    if content.modified:
        version.when.FromDatetime(content.modified)
    return version


def _breadcrumb(content: Content) -> list[str]:
    return [ancestor.title for ancestor in content.ancestors if ancestor.title]


def _ref(ref: Ref) -> content_pb2.ContentRef:
    return content_pb2.ContentRef(id=ref.id, title=ref.title)

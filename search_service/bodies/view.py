"""The one way from content to its HTML or Markdown, for every tool.

Storage is needed only by some pages. If the content came without it, it costs a request, unless
`may_fetch` is off: then a macro that needs it leaves a note.
"""

from html import escape

from search_service.confluence import people
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.convert import fence, filling, markers, placeholders
from search_service.convert.markdown import to_markdown
from search_service.convert.storage_html import StorageHtml
from search_service.runtime import cost
from search_service.runtime.workers import Workers


async def permitted_view(
    site: Site, workers: Workers, content: Content, *, may_fetch: bool = True
) -> str:
    """The rendered body, without what macros may have brought from outside the allowlist."""
    view = content.view or ""
    if not (site.allowlist and view):
        return view
    # A view need not mark its macros, so only storage shows that a page has none.
    if content.storage is None and may_fetch:
        content.storage = await site.storage_of(content)
    storage = content.storage or ""
    if not fence.may_be_needed(view, storage):
        return view
    arguments = view, storage, site.allowlist.admits, _writer(site, content)
    estimate = cost.of_converting(view, storage)
    return await _named(site, await workers.run(site.call, fence.fenced, *arguments, cost=estimate))


async def readable_html(
    site: Site, workers: Workers, content: Content, *, may_fetch: bool = True
) -> str:
    """The permitted view with what only storage has, ready for `to_markdown`."""
    view = await permitted_view(site, workers, content)
    has_gaps = placeholders.may_occur_in(view)
    if content.storage is None and may_fetch:
        # Only Cloud's pictures have captions.
        may_have_captions = site.is_cloud and filling.PICTURE_CLASS in view
        if may_have_captions or (has_gaps and await _awaits_storage(site, workers, view)):
            warning = "Captions and what apps show in a browser may be missing."
            content.storage = await site.call.or_else(site.storage_of(content), None, warning)
    storage = content.storage
    if not (storage and (has_gaps or filling.CAPTION_TAG in storage)):
        return view
    arguments = view, storage, _writer(site, content)
    estimate = cost.of_converting(view, storage)
    filled = await workers.run(site.call, filling.filled, *arguments, cost=estimate)
    return await _named(site, filled)


async def markdown_of(
    site: Site, workers: Workers, content: Content, *, may_fetch: bool = True
) -> str:
    html = await readable_html(site, workers, content, may_fetch=may_fetch)
    return await workers.run(site.call, to_markdown, html, site.url, cost=cost.of_converting(html))


async def _awaits_storage(site: Site, workers: Workers, view: str) -> bool:
    return await workers.run(site.call, filling.awaits_storage, view, cost=cost.of_converting(view))


def _writer(site: Site, content: Content) -> StorageHtml:
    # A comment's attachments are its page's.
    return StorageHtml(site.url, (content.container or content).id, content.space.key)


async def _named(site: Site, html: str) -> str:
    if not (references := markers.people_in(html)):
        return html
    names = await people.names_of(site, references)
    return markers.with_names(html, lambda reference: escape(names.get(reference, "")))

"""Downloads an attachment and gives its text, which is kept for the next portion."""

from cachetools import LRUCache

from search_service import errors
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.convert import attachments
from search_service.convert.files.result import Converted
from search_service.runtime.workers import Workers

_CACHE_CHARS = 16_000_000


class Files:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._texts: LRUCache[object, str] = LRUCache(_CACHE_CHARS, len)

    async def read(self, site: Site, file: Content, encoding: str = "") -> Converted:
        return Converted(await self.text(site, file))

    async def text(self, site: Site, file: Content) -> str:
        attachments.check_supported(file.title, file.media_type)
        if file.file_size > attachments.MAX_DOWNLOAD_BYTES:
            raise errors.TooLarge(
                f'"{file.title}" is {file.file_size >> 20} MiB, over the limit of'
                f" {attachments.MAX_DOWNLOAD_BYTES >> 20} MiB. Open it in a browser: {file.url}"
            )
        # Confluence has just shown this version to this caller.
        key = site.viewer, file.id, file.version, file.file_size
        text = self._texts.get(key)
        if text is None:
            data = await site.download(file, attachments.MAX_DOWNLOAD_BYTES)
            text = await self._workers.run_isolated(
                site.call, attachments.attachment_markdown, data, file.title, file.media_type
            )
            if file.version and len(text) <= self._texts.maxsize:
                self._texts[key] = text
        return text

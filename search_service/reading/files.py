"""Downloads an attachment and gives its text or picture, which is kept for the next portion."""

from cachetools import LRUCache

from search_service import errors
from search_service.confluence.model import Content
from search_service.confluence.site import Site
from search_service.convert.files.dispatch import convert_file
from search_service.convert.files.kinds import kind_of
from search_service.convert.files.result import MAX_DOWNLOAD_BYTES, Converted
from search_service.runtime.workers import Workers

# Characters of text and bytes of pictures.
_CACHE_SIZE = 16_000_000


class Files:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._converted: LRUCache[object, Converted] = LRUCache(_CACHE_SIZE, _size)

    async def read(self, site: Site, file: Content, encoding: str = "") -> Converted:
        """`encoding` overrides the guess for a text file. Callers share the result."""
        kind_of(file.title, file.media_type)  # Refuses an unsupported type before the download.
        if file.file_size > MAX_DOWNLOAD_BYTES:
            raise errors.TooLarge(
                f'"{file.title}" is {file.file_size >> 20} MiB, over the limit of'
                f" {MAX_DOWNLOAD_BYTES >> 20} MiB. Open it in a browser: {file.url}"
            )
        # Confluence has just shown this version to this caller.
        key = site.viewer, file.id, file.version, file.file_size, file.title, encoding
        converted = self._converted.get(key)
        if converted is None:
            data = await site.download(file, MAX_DOWNLOAD_BYTES)
            converted = await self._workers.run_isolated(
                site.call, convert_file, data, file.title, file.media_type, encoding
            )
            if file.version and _size(converted) <= self._converted.maxsize:
                self._converted[key] = converted
        return converted


def _size(converted: Converted) -> int:
    return len(converted.markdown) + (len(converted.image.data) if converted.image else 0)

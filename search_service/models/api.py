"""A JSON call to an optional model server. A search goes on without it whenever it fails."""

import asyncio
from typing import TypeVar

import aiohttp
import msgspec
from pydantic import SecretStr
from yarl import URL

from search_service.errors import TooLarge
from search_service.runtime.http import HttpClient, describe_failure

T = TypeVar("T")

_MAX_REPLY_BYTES = 1 << 20


class ModelFailed(Exception):
    """Its message completes "… was skipped: " and holds nothing that the server sent."""


class ModelApi:
    def __init__(
        self, http: HttpClient, endpoint: str, route: str, key: SecretStr | None, timeout: float
    ) -> None:
        """`endpoint` is the server's root, its API's base (…/v1), or the whole URL of `route`."""
        url = URL(endpoint)
        path = url.path.rstrip("/") or "/v1"
        if not path.endswith(route):
            path += route
        self._url = url.with_path(path, keep_query=True)
        self._http = http
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self._timeout = timeout

    async def post(self, request: object, shape: type[T]) -> T:
        try:
            async with asyncio.timeout(self._timeout):
                reply = await self._http.send(
                    self._url, self._headers, json=request, max_bytes=_MAX_REPLY_BYTES
                )
            if reply.status != 200:
                raise ModelFailed(f"its server answered HTTP {reply.status}")
            return msgspec.json.decode(reply.body, type=shape)
        except (aiohttp.ClientError, OSError) as error:
            raise ModelFailed(describe_failure(error)) from None
        except (msgspec.DecodeError, UnicodeDecodeError, TooLarge):
            raise ModelFailed("its reply was not in the expected form") from None

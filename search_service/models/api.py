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
    """Its message is the reason in a warning such as "The reranker was skipped: <reason>".

    It never quotes the server, whose reply may hold a key.
    """


class ModelRefused(ModelFailed):
    def __init__(self, status: int) -> None:
        super().__init__(f"its server answered HTTP {status}")
        self.status = status


class ModelApi:
    def __init__(
        self, http: HttpClient, endpoint: str, route: str, key: SecretStr | None, timeout: float
    ) -> None:
        """`endpoint` is the server's root, its API's base (…/v1), or the whole URL of `route`."""
        self._endpoint, self._route = URL(endpoint), route
        self._http = http
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
        self._timeout = timeout

    async def post(self, request: object, shape: type[T], *, base: str = "/v1") -> T:
        """`base` is where the API is looked for when the endpoint is a server's root."""
        path = self._endpoint.path.rstrip("/") or base
        path = path.removesuffix(self._route) + self._route
        url = self._endpoint.with_path(path, keep_query=True)
        try:
            async with asyncio.timeout(self._timeout):
                reply = await self._http.send(
                    url, self._headers, json=request, max_bytes=_MAX_REPLY_BYTES
                )
            if reply.status != 200:
                raise ModelRefused(reply.status)
            return msgspec.json.decode(reply.body, type=shape)
        except (aiohttp.ClientError, OSError) as error:
            raise ModelFailed(describe_failure(error)) from None
        except (msgspec.DecodeError, UnicodeDecodeError, TooLarge):
            raise ModelFailed("its reply was not in the expected form") from None

"""Outgoing HTTP as a company network needs it: its CA, its proxy, and replies of bounded size."""

import io
import ssl
import sys
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import aiohttp
import structlog
import truststore
from yarl import URL

from confluence_search.runtime.settings import SettingsError
from confluence_search.runtime.wire import VERSION
from search_service.errors import TooLarge
from search_service.settings import Settings

USER_AGENT = f"confluence-mcp/{VERSION.partition('+')[0]}"
# Ends a reply that trickles for ever, for a call that has no deadline.
_LONGEST_REQUEST_SECONDS = 15 * 60


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes
    # The values of its Set-Cookie headers.
    cookies: tuple[str, ...] = ()

    @property
    def is_json(self) -> bool:
        return "json" in self.headers.get("Content-Type", "")


class HttpClient:
    """A connection pool. It follows no redirects and keeps no cookies: callers share it."""

    def __init__(self, settings: Settings, *, client_certificate: bool = False) -> None:
        self._own_tls = _tls_context(settings, client_certificate)
        self._proxies = _proxies(settings)

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": USER_AGENT},
            timeout=aiohttp.ClientTimeout(),
            middlewares=[_send_once],
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(
        self,
        url: URL,
        headers: Mapping[str, str],
        *,
        max_bytes: int,
        json: object = None,
        form: Mapping[str, str] | None = None,
        silence: float | None = None,
        on_start: Callable[[int], None] | None = None,
        on_size: Callable[[int], None] | None = None,
    ) -> Reply:
        """A GET, or a POST if there is `json` or a `form` to send.

        Raises TimeoutError once the server has sent nothing for `silence` seconds. `on_start`
        hears the status before the body comes. `on_size` hears the body's least size as it
        grows, and may raise to drop it.
        """
        async with self._session.request(
            "GET" if json is None and form is None else "POST",
            url,
            headers=headers,
            json=json,
            data=form,
            proxy=self._proxy_for(url),
            ssl=self._tls if url.scheme == "https" else True,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(_LONGEST_REQUEST_SECONDS, silence, sock_read=silence),
        ) as response:
            if on_start:
                on_start(response.status)
            # Joining a list of chunks would hold the body twice.
            body, announced = io.BytesIO(), response.content_length or 0
            async for chunk in response.content.iter_any():
                size = max(body.tell() + len(chunk), announced)
                if size > max_bytes:
                    raise TooLarge(
                        f"The reply is over the limit of {max_bytes >> 20} MB. Ask for less, or"
                        " open the content in a browser."
                    )
                if on_size:
                    on_size(size)
                body.write(chunk)
            cookies = tuple(response.headers.getall("Set-Cookie", ()))
            return Reply(response.status, response.headers, body.getvalue(), cookies)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        # Reading the system's bundle takes some 25 ms, which start-up need not wait for.
        self._own_tls.load_default_certs()
        return self._own_tls

    def _proxy_for(self, url: URL) -> str | None:
        # Not aiohttp's trust_env: that also sends ~/.netrc logins and costs a thread hop a request.
        proxy = self._proxies.get(url.scheme)
        bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
        if not proxy or bypass(f"{url.host}:{url.port}", self._proxies):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"


async def _send_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """After these errors aiohttp would repeat a GET by itself, outside every count and back-off."""
    try:
        return await send(request)
    except (aiohttp.ClientConnectorError, TimeoutError):
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise aiohttp.ClientConnectionError from None


def describe_failure(error: Exception) -> str:
    """Why no reply came. A library's own message can quote a proxy's password or a signed URL."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "it is not trusted")
            return (
                f"its TLS certificate was rejected ({reason}); if your company has its own CA,"
                " set CONFLUENCE_CA_FILE"
            )
        case aiohttp.ClientProxyConnectionError() | aiohttp.InvalidURL():
            return "the proxy cannot be reached; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
        case aiohttp.ClientHttpProxyError():
            return f"the proxy answered {error.status}; check HTTPS_PROXY and NO_PROXY"
        case aiohttp.ClientSSLError():
            return (
                "the TLS handshake failed; check http:// against https://, and whether the site"
                " needs CONFLUENCE_CLIENT_CERT_FILE"
            )
        case aiohttp.ClientConnectorDNSError():
            return "its host name does not resolve; check the address, the VPN and HTTPS_PROXY"
        case aiohttp.ClientConnectorError():
            return "no connection could be made; check the address, the VPN and HTTPS_PROXY"
        case aiohttp.ClientPayloadError():
            return "the reply was cut short"
        case TimeoutError():
            return "it did not answer in time"
        case _:
            return "the connection broke before a whole reply came"


def _proxies(settings: Settings) -> dict[str, str]:
    proxies = urllib.request.getproxies()
    for scheme, proxy in [("https", settings.https_proxy), ("http", settings.http_proxy)]:
        if proxy:
            proxies[scheme] = proxy.get_secret_value()
    if settings.no_proxy:
        proxies["no"] = settings.no_proxy
    return proxies


def _tls_context(settings: Settings, client_certificate: bool) -> ssl.SSLContext:
    # On Linux truststore adds nothing to OpenSSL, and reads the bundle again for each connection.
    kind = ssl.SSLContext if sys.platform == "linux" else truststore.SSLContext
    context = kind(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if settings.confluence_ca_file:
            context.load_verify_locations(settings.confluence_ca_file)
    except OSError:
        raise SettingsError("CONFLUENCE_CA_FILE is not a readable PEM certificate") from None
    try:
        if bundle := settings.requests_ca_bundle:
            file, folder = (None, bundle) if bundle.is_dir() else (bundle, None)
            context.load_verify_locations(file, folder)
    except OSError:
        # It is set for other programs too, and a site with a public certificate works without it.
        structlog.get_logger().warning("REQUESTS_CA_BUNDLE is not a readable PEM file or folder")
    try:
        if client_certificate and settings.confluence_client_cert_file:
            context.load_cert_chain(
                settings.confluence_client_cert_file,
                settings.confluence_client_key_file,
                password="",  # or OpenSSL would prompt on the terminal
            )
    except OSError:
        raise SettingsError(
            "CONFLUENCE_CLIENT_CERT_FILE and CONFLUENCE_CLIENT_KEY_FILE must be a readable PEM"
            " certificate and its key, without a passphrase"
        ) from None
    return context

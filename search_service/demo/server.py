"""The HTTP server: it listens, logs and delays, then hands each request to its route."""

import asyncio
import ssl
import time
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from random import Random
from typing import Literal, Self

from aiohttp import web

from search_service.demo import auth, faults
from search_service.demo.behaviour import Behaviour
from search_service.demo.content.model import CLOUD_ID, USERS, Content, Wiki
from search_service.demo.content.site import Site
from search_service.demo.oauth import OAuthProvider
from search_service.demo.replies import ApiError, html_response, json_response
from search_service.demo.routes import browser, downloads, people, search, v1, v2, versions, walk
from search_service.demo.routes.call import Call, Handler, Json
from search_service.demo.search.index import Index

_GATEWAY = f"/ex/confluence/{CLOUD_ID}/wiki"
_LOG_LENGTH = 10_000


@dataclass
class LoggedRequest:
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    started: float  # time.monotonic()
    ended: float | None = None
    user: str | None = None
    status: int | None = None
    client_gone: bool = False


class DemoConfluence:
    """Serves a wiki on 127.0.0.1 inside `async with`. The wiki itself is never changed."""

    def __init__(
        self,
        wiki: Wiki,
        *,
        flavour: Literal["datacenter", "cloud"] = "datacenter",
        language: Literal["english", "russian"] = "english",
        context_path: str | None = None,
        port: int = 0,
        ssl_context: ssl.SSLContext | None = None,
    ) -> None:
        if flavour not in ("datacenter", "cloud"):
            raise ValueError(f"The flavour is datacenter or cloud, not {flavour!r}")
        if context_path is None:
            context_path = "/wiki" if flavour == "cloud" else "/confluence"
        self.flavour = flavour
        self.behaviour = Behaviour()
        self.requests: deque[LoggedRequest] = deque(maxlen=_LOG_LENGTH)
        self.failed_logins: Counter[str] = Counter()  # clear it to lift a CAPTCHA lock-out
        self.sessions = auth.Sessions()
        self.in_flight = 0
        self.peak_in_flight = 0
        self._site = Site(wiki, cloud=flavour == "cloud", context=context_path.rstrip("/"))
        self._index = Index(self._site, language)
        self.oauth = OAuthProvider(self.behaviour, cloud=flavour == "cloud")
        self._port = port
        self._ssl_context = ssl_context
        self._random = Random(0)
        self._kinds: Counter[str] = Counter()
        self._bodies = Counter(storage=0, view=0)
        self._listeners = AsyncExitStack()

    @property
    def url(self) -> str:
        """The site URL, context path included."""
        return self._site.url

    @property
    def stats(self) -> Json:
        return {
            "requests": self._kinds.total(),
            "by_kind": dict(self._kinds),
            "bodies": dict(self._bodies),
            "peak_in_flight": self.peak_in_flight,
        }

    def put(self, content: Content) -> None:
        """Add the content, or make it the next version of the one with its id."""
        site = self._site
        if old := site.contents.get(content.id):
            content = replace(
                content,
                version=old.version + 1,
                modified=datetime.now(UTC),
                history=[*old.history, old.as_version()],
            )
        site.store(content)
        if (stored := site.contents.get(content.id)) and not self.behaviour.index_lags:
            self._index.update([stored, *site.subtree(stored.id)])

    async def __aenter__(self) -> Self:
        self._site.origin = await self._listen(self._app(), self._port)
        if self._site.cloud:
            self._site.media_origin = await self._listen(downloads.media_app(self._site), 0)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._listeners.aclose()

    async def _listen(self, app: web.Application, port: int) -> str:
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05
        )
        await runner.setup()
        self._listeners.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=self._ssl_context).start()
        return f"{'https' if self._ssl_context else 'http'}://127.0.0.1:{runner.addresses[0][1]}"

    def _app(self) -> web.Application:
        app, context = web.Application(), self._site.context

        def mount(prefix: str, routes: dict[str, Handler], kind: str, method: str = "GET") -> None:
            for path, handler in routes.items():
                app.router.add_route(method, prefix + path, partial(self._serve, handler, kind))

        async def stats(_: web.Request) -> web.Response:
            return json_response(self.stats)

        app.router.add_get("/_demo/stats", stats)
        self.oauth.add_routes(app.router, context)
        for prefix in [context, _GATEWAY] if self._site.cloud else [context]:
            mount(prefix, search.ROUTES, "search")
            mount(prefix, walk.ROUTES, "v1")
            mount(prefix, v1.ROUTES, "v1")
            if self._site.cloud:
                mount(prefix, people.ROUTES, "v1")
                mount(prefix, v2.ROUTES | versions.CLOUD_ROUTES, "v2")
                mount(prefix, downloads.CLOUD_ROUTES, "download")
            else:
                mount(prefix, versions.DATA_CENTER_ROUTES, "v1")
        mount(context, browser.ROUTES | downloads.BROWSER_ROUTES, "browser")
        if context:
            mount(context, {"": browser.ROUTES["/"]}, "browser")
        if self._site.cloud:
            mount("", {"/_edge/tenant_info": lambda call: {"cloudId": CLOUD_ID}}, "open")
        mount("", {"/{path:.*}": lambda call: html_response("Page Not Found", 404)}, "open", "*")
        return app

    async def _serve(self, handler: Handler, kind: str, request: web.Request) -> web.StreamResponse:
        entry = LoggedRequest(request.path, request.query, request.headers, time.monotonic())
        self.requests.append(entry)
        self._kinds[kind] += 1
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            response = await self._answer(handler, kind, request, entry)
            entry.status = response.status
            return response
        except (asyncio.CancelledError, ConnectionError):
            entry.client_gone = True
            raise asyncio.CancelledError from None
        finally:
            self.in_flight -= 1
            entry.ended = time.monotonic()

    async def _answer(
        self, handler: Handler, kind: str, request: web.Request, entry: LoggedRequest
    ) -> web.StreamResponse:
        site, behaviour = self._site, self.behaviour
        await asyncio.sleep(behaviour.latency)
        if fault := faults.pick(behaviour.faults, request, self._random):
            return await faults.act_out(fault, request, site.context)
        try:
            user = self._login(request, kind)
            if isinstance(user, web.Response):
                return user
            entry.user = user.username if user and auth.has_credentials(request) else None
            call = Call(request, site, self._index, behaviour, user)
            reply = handler(call)
            response = reply if isinstance(reply, web.Response) else json_response(reply)
            self._bodies.update(call.bodies)
            await asyncio.sleep(
                call.bodies["storage"] * behaviour.storage_body_latency
                + call.bodies["view"] * behaviour.view_body_latency
            )
        except ApiError as error:
            response = error.response(cloud=site.cloud, v2=kind == "v2")
        if not site.cloud:
            self.sessions.open(request, entry.user, response)
            if entry.user and behaviour.username_header:
                response.headers["X-AUSERNAME"] = entry.user
            if any(fault.kind == "throttle" for fault in behaviour.faults):
                response.headers["Retry-After"] = "0"  # a rate-limited site sends it on successes
        return response

    def _login(self, request: web.Request, kind: str) -> auth.Login:
        header = request.headers.get("Authorization", "")
        if kind == "open":
            return None
        if not header and "JSESSIONID" in request.cookies:
            return self.sessions.login(request, self.behaviour)
        if kind == "browser" and not header:
            return USERS["bob"]  # links to unrestricted pages open without a login
        if self._site.cloud:
            gateway = request.path.startswith(_GATEWAY)
            return auth.cloud_login(header, self.behaviour, gateway=gateway, v2=kind == "v2")
        return auth.data_center_login(header, self.behaviour, self.failed_logins)

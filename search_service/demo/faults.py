"""Pick the fault that strikes a request, and act it out."""

import asyncio
from random import Random
from urllib.parse import quote, unquote_plus

from aiohttp import web

from search_service.demo.behaviour import Fault
from search_service.demo.replies import html_response, json_response


def pick(faults: list[Fault], request: web.Request, random: Random) -> Fault | None:
    for fault in faults:
        matches = fault.match in unquote_plus(request.raw_path)
        if matches and fault.times != 0 and random.random() < fault.rate:
            if fault.times is not None:
                fault.times -= 1
            return fault
    return None


async def act_out(fault: Fault, request: web.Request, context: str) -> web.StreamResponse:
    match fault.kind:
        case "throttle" | "unavailable":
            response = (
                json_response({"statusCode": 429, "message": "Rate limit exceeded"}, 429)
                if fault.kind == "throttle"
                else html_response("Service Unavailable", 503)
            )
            if (wait := fault.retry_after) is not None:
                response.headers["Retry-After"] = wait if isinstance(wait, str) else f"{wait:g}"
            return response
        case "error":
            return json_response({"statusCode": 500, "message": "Internal Server Error"}, 500)
        case "missing":
            return json_response({"statusCode": 404, "message": "Not Found"}, 404)
        case "scope":
            return json_response(
                {"code": 401, "message": "Unauthorized; scope does not match"}, 401
            )
        case "html":
            return html_response("Log In - Confluence")
        case "firewall":
            return html_response("Request blocked", 403)
        case "login_redirect":
            location = f"{context}/login.action?os_destination={quote(request.path, safe='')}"
            return web.Response(status=302, headers={"Location": location})
        case "stall":
            return await asyncio.Future[web.StreamResponse]()
        case "reset" | "half_body" | "huge":
            return await _broken_stream(fault, request)
    raise ValueError(f"No fault is called {fault.kind!r}")


async def _broken_stream(fault: Fault, request: web.Request) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/json"})
    opening = b'{"results": [{"title": "'
    if fault.kind == "half_body":
        response.content_length = 2 * len(opening)
    if fault.kind != "reset":
        await response.prepare(request)
        await response.write(opening)
    while fault.kind == "huge":
        await response.write(b"x" * 65_536)
        await asyncio.sleep(0)  # a fast reader would otherwise keep every other caller waiting
    if request.transport:
        request.transport.abort()
    return response

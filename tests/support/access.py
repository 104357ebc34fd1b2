"""Callers, calls and sites for the tests of access and faults."""

import asyncio
import base64

import pytest
from prometheus_client import REGISTRY

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo import DemoConfluence, bundled_wiki
from tests.support.processes import SEARCH_SERVICE, free_port, running
from tests.support.service import ALICE, settings_for

SEARCH = pb.SearchContentRequest(query="database connection pool size")
PAGE = pb.GetPageContentRequest(page_id="3008")
HEALTH = pb.CheckConfluenceRequest()
# The settings that turn `service_for` from a password to a personal access token.
WITH_PAT = {"confluence_username": "", "confluence_api_token": ALICE.token}

on_data_center = pytest.mark.parametrize("confluence", ["datacenter"], indirect=True)
on_cloud = pytest.mark.parametrize("confluence", ["cloud"], indirect=True)


def demo(**options):
    return DemoConfluence(bundled_wiki(), **options)


def with_token(site):
    return WITH_PAT if site.flavour == "datacenter" else {}


def basic(name, secret):
    return f"Basic {base64.b64encode(f'{name}:{secret}'.encode()).decode()}"


def authorization(site, user, token=None):
    token = token or user.token
    return basic(user.email, token) if site.flavour == "cloud" else f"Bearer {token}"


def as_caller(header):
    return [("x-confluence-authorization", header)]


def every_call(stub, page_id, **options):
    """A call of each RPC that reads content. Each starts only when its function is called."""
    requests = [
        (stub.SearchContent, pb.SearchContentRequest(query="офис", limit=1)),
        (stub.SearchContent, pb.SearchContentRequest(query="офис", limit=1, multi_pass=False)),
        (stub.SearchByCql, pb.SearchByCqlRequest(cql="type = page", limit=1)),
        (stub.GetPageContent, pb.GetPageContentRequest(page_id=page_id)),
        (stub.GetPageChildren, pb.GetPageChildrenRequest(page_id=page_id, limit=1)),
        (stub.ListSpaces, pb.ListSpacesRequest(limit=1)),
        (stub.ReadContent, pb.ReadContentRequest(content_id=page_id)),
    ]
    return [lambda m=method, r=request: m(r, **options) for method, request in requests]


def sent(site, part):
    """The logged requests whose path holds `part`."""
    return [request for request in site.requests if part in request.path]


def held(site, part=""):
    """Requests whose path holds `part` wait until the event is set."""
    released, answer = asyncio.Event(), site._answer

    async def answer_later(handler, kind, request, entry):
        if part in request.path:
            await released.wait()
        return await answer(handler, kind, request, entry)

    site._answer = answer_later
    return released


def calls_in_flight():
    return REGISTRY.get_sample_value("search_service_calls_in_flight")


def as_client(name):
    return [("x-client-id", name)]


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110  (it watches another process or server)
            await asyncio.sleep(0.005)


def shorten_waits(monkeypatch):
    monkeypatch.setattr("search_service.confluence.transport.FIRST_BACKOFF", 0.001)
    monkeypatch.setattr("search_service.confluence.transport.MIN_THROTTLE_WAIT", 0.001)


def service_process(site, port=None, **overrides):
    port = port or free_port()
    return running(SEARCH_SERVICE, port, **settings_for(site) | {"grpc_port": port} | overrides)

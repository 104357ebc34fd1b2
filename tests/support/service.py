"""The real search service in this process, on real gRPC, against a demo Confluence."""

from contextlib import asynccontextmanager

import grpc
from google.rpc import error_details_pb2, status_pb2

from confluence_search.runtime.wire import MAX_RESPONSE_BYTES
from confluence_search.v1.search_service_pb2_grpc import SearchServiceStub
from search_service.assembly import assembled
from search_service.demo import USERS
from search_service.rpc.server import listening
from search_service.settings import Settings

ALICE, BOB = USERS["alice"], USERS["bob"]
CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    ("grpc.enable_http_proxy", 0),
]


def settings_for(site, user=ALICE):
    """The settings that point at `site`, by field name. Nothing in them leaves loopback."""
    is_cloud = site.flavour == "cloud"
    return {
        "confluence_base_url": site.url,
        "confluence_username": user.email if is_cloud else user.username,
        "confluence_api_token": user.token if is_cloud else user.password,
        "atlassian_api_url": site.url.removesuffix("/wiki"),
        "atlassian_auth_url": site.url.removesuffix("/wiki"),
        "no_proxy": "127.0.0.1,localhost",
    }


@asynccontextmanager
async def address_of_service(site, user=ALICE, **overrides):
    settings = Settings(**{**settings_for(site, user), "grpc_port": 0, **overrides})
    async with assembled(settings) as servicer, listening(servicer, settings) as address:
        yield address


@asynccontextmanager
async def service_for(site, user=ALICE, **overrides):
    """Gives a plain gRPC stub."""
    async with (
        address_of_service(site, user, **overrides) as address,
        grpc.aio.insecure_channel(address, options=CHANNEL_OPTIONS) as channel,
    ):
        yield SearchServiceStub(channel)


async def failure_of(call):
    """Awaits a call that must fail. Gives its reason, without the prefix, and its message."""
    try:
        response = await call
    except grpc.aio.AioRpcError as error:
        status = status_pb2.Status.FromString(error.trailing_metadata()["grpc-status-details-bin"])
        info = error_details_pb2.ErrorInfo()
        status.details[0].Unpack(info)
        return info.reason.removeprefix("ERROR_REASON_"), error.details()
    raise AssertionError(f"the call succeeded: {response}")

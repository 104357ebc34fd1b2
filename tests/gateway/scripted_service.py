"""A search service that answers what a test tells it to, over real gRPC."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2_grpc
from grpc_status import rpc_status

from confluence_search.runtime.wire import ERROR_DOMAIN
from confluence_search.v1 import search_service_pb2 as pb
from confluence_search.v1.search_service_pb2_grpc import add_SearchServiceServicer_to_server


@dataclass
class Call:
    rpc: str
    request: object
    metadata: dict


@dataclass
class Failure:
    code: grpc.StatusCode
    reason: str
    message: str

    def status(self):
        status = status_pb2.Status(code=self.code.value[0], message=self.message)
        status.details.add().Pack(
            error_details_pb2.ErrorInfo(domain=ERROR_DOMAIN, reason=f"ERROR_REASON_{self.reason}")
        )
        return rpc_status.to_status(status)


class ScriptedService:
    """Every RPC gives `reply` (a message or a Failure), or else its empty response."""

    def __init__(self):
        self.reply = None
        self.calls = []
        self.called = asyncio.Event()
        self.cancelled = asyncio.Event()
        # Clear this to hold calls, and set it to let them go.
        self.may_answer = asyncio.Event()
        self.may_answer.set()
        self.port = 0

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    async def start(self, credentials=None):
        self.server = grpc.aio.server()
        add_SearchServiceServicer_to_server(self, self.server)
        self.health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self.health, self.server)
        if credentials:
            self.port = self.server.add_secure_port(self.address, credentials)
        else:
            self.port = self.server.add_insecure_port(self.address)
        await self.server.start()

    async def kill(self):
        await self.server.stop(None)

    def __getattr__(self, rpc):
        empty = getattr(pb, f"{rpc}Response")()

        async def answer(request, context):
            self.calls.append(Call(rpc, request, dict(context.invocation_metadata())))
            self.called.set()
            try:
                await self.may_answer.wait()
            except asyncio.CancelledError:
                self.cancelled.set()
                raise
            if isinstance(self.reply, Failure):
                await context.abort_with_status(self.reply.status())
            return self.reply or empty

        return answer


@asynccontextmanager
async def scripted_service(credentials=None):
    service = ScriptedService()
    await service.start(credentials)
    try:
        yield service
    finally:
        await service.kill()

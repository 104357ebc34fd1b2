"""Keeps the search service's contract with its parent, for tests that put it on PYTHONPATH."""

import asyncio
import os
import sys

from confluence_search.v1.search_service_pb2 import CheckConfluenceResponse
from tests.gateway.scripted_service import scripted_service


async def main():
    async with scripted_service() as service:
        service.reply = CheckConfluenceResponse(ok=True, username=" ".join(sys.argv[1:]))
        print(service.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)


if "--doctor" in sys.argv:
    sys.exit(7 if "--demo" in sys.argv else 8)
if "STAND_IN_COMPLAINT" in os.environ:
    print(os.environ["STAND_IN_COMPLAINT"], file=sys.stderr)
    sys.exit(2)
asyncio.run(main())

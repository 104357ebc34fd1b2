import sys

from tests.support.processes import run_to_end

PROGRAM = """
import sys
from gateway.lazy_sdk import defer_sdk_packages
defer_sdk_packages()
import gateway.transports.stdio, gateway.web.app
print([name for name in ("mcp.client", "mcp.server.mcpserver", "joserfc") if name in sys.modules])
import mcp
print(mcp.server.Server is gateway.mcp_server.Server, mcp.Client.__name__)
"""


async def test_serving_imports_no_unused_part_and_the_sdk_still_works_whole():
    assert await run_to_end([sys.executable, "-c", PROGRAM]) == (0, "[]\nTrue Client\n", "")

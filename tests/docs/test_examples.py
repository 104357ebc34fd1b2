"""The manual's examples, run as printed but for the port."""

import json
import re
import shutil
import sys
from importlib import import_module

import pytest
from prometheus_client import generate_latest

from tests.benchmarks import chart
from tests.docs.pages import DOCS, code_blocks
from tests.support.processes import SEARCH_SERVICE, free_port, run_to_end, running


async def run_grpc_example(language, interpreter):
    (example,) = code_blocks(DOCS / "grpc.md", language)
    assert "127.0.0.1:50051" in example
    port = free_port()
    async with running([*SEARCH_SERVICE, "--demo"], port, grpc_port=port):
        command = [interpreter, "-c", example.replace(":50051", f":{port}")]
        code, output, errors = await run_to_end(command)
    assert code == 0, errors
    return output


async def test_python_example_finds_and_reads_a_page():
    output = await run_grpc_example("python", sys.executable)
    assert output.startswith("Подключение к VPN http://")
    assert "\n## " in output


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
async def test_grpcurl_example_finds_a_page():
    reply = json.loads(await run_grpc_example("sh", "sh"))
    assert reply["results"][0]["title"] == "Подключение к VPN"


def test_client_snippets_are_json_that_names_the_server():
    snippets = [json.loads(block) for block in code_blocks(DOCS / "clients.md", "json")]
    names = {name for snippet in snippets for servers in snippet.values() for name in servers}
    assert names == {"confluence"}


def test_deployment_page_lists_every_metric():
    for module in "gateway.web.app", "search_service.runtime.metrics":
        import_module(module)
    name = r"(?:gateway|search_service)_\w+"
    served = re.findall(rf"# TYPE ({name})(?<!_created) ", generate_latest().decode())
    listed = re.findall(rf"`({name})`", (DOCS / "deployment.md").read_text(encoding="utf-8"))
    assert set(listed) == set(served)


def test_the_chart_shows_the_current_figures():
    """After a change of figures, run `python -m tests.benchmarks.chart`."""
    assert chart.CHART.read_text(encoding="utf-8") == chart.drawn()

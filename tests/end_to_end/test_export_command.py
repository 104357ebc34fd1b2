"""`confluence-mcp export` as a process, on the bundled wiki."""

import json
from pathlib import Path

import pytest

from tests.support.processes import COMMAND, run_to_end


async def export(*options):
    code, out, err = await run_to_end([COMMAND, "export", "--demo", *options])
    return code, list(map(json.loads, out.splitlines())), err


async def test_it_writes_a_line_for_each_page_and_resumes():
    code, lines, said = await export("--space", "ENG")
    assert (code, said) == (0, f"Exported {len(lines)} pages.\n")
    pooling = next(line for line in lines if line["id"] == "3008")
    assert (pooling["title"], pooling["restricted"]) == ("Database connection pooling", False)
    assert "small pool of open connections" in pooling["markdown"]
    assert any(line["restricted"] for line in lines)

    _, rest, _ = await export("--space", "ENG", "--ids-only", "--cursor", lines[-3]["cursor"])
    assert [(line["id"], line["version"]) for line in rest] == [
        (line["id"], line["version"]) for line in lines[-2:]
    ]
    assert not any("markdown" in line for line in rest)


async def test_an_unknown_space_is_a_failure_and_not_an_empty_export():
    code, lines, said = await export("--space", "NOPE")
    assert (code, lines) == (1, [])
    assert '"NOPE"' in said


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
async def test_a_full_disk_is_named_without_a_traceback():
    script = '"$0" export --demo --space ENG > /dev/full'
    code, _, said = await run_to_end(["sh", "-c", script, COMMAND])
    assert (code, said.count("\n")) == (1, 1)
    assert "No space left on device" in said

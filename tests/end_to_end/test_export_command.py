"""`confluence-mcp export` as a process, on the bundled wiki."""

import json
import subprocess
import sys


def export(tmp_path, *options):
    command = [sys.executable, "-c", "from gateway.cli import main; main()", "export", "--demo"]
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, encoding="utf-8")
    return done.returncode, list(map(json.loads, done.stdout.splitlines())), done.stderr


def test_it_writes_a_line_for_each_page_and_resumes(tmp_path):
    code, lines, said = export(tmp_path, "--space", "ENG")
    assert (code, said) == (0, f"Exported {len(lines)} pages.\n")
    pooling = next(line for line in lines if line["id"] == "3008")
    assert (pooling["title"], pooling["restricted"]) == ("Database connection pooling", False)
    assert "small pool of open connections" in pooling["markdown"]
    assert any(line["restricted"] for line in lines)

    _, rest, _ = export(tmp_path, "--space", "ENG", "--ids-only", "--cursor", lines[-3]["cursor"])
    assert [(line["id"], line["version"]) for line in rest] == [
        (line["id"], line["version"]) for line in lines[-2:]
    ]
    assert not any("markdown" in line for line in rest)


def test_an_unknown_space_is_a_failure_and_not_an_empty_export(tmp_path):
    code, lines, said = export(tmp_path, "--space", "NOPE")
    assert (code, lines) == (1, [])
    assert '"NOPE"' in said

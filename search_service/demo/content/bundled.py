"""Load the company wiki that ships in wiki/: one YAML file a space."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec
import yaml

from search_service.demo.content.model import Content, Space, Version, Wiki

FOLDER = Path(__file__).parents[1] / "wiki"


def bundled_wiki() -> Wiki:
    wiki = Wiki()
    for path in sorted(FOLDER.glob("*.yaml")):
        fields = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        space = msgspec.convert(fields, Space)
        wiki.spaces.append(space)
        for entry in fields["contents"]:
            wiki.contents.extend(_flatten(entry, space=space.key))
    return wiki


def _days_ago(days: float) -> datetime:
    """A few pages are always recent, so that there are changes to list."""
    return datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(days)


def _history(storage: str, earlier: list[dict[str, Any]]) -> list[Version]:
    """`earlier` is newest first. In each, `had` maps passages of the next version to its own."""
    versions = []
    for entry in earlier:
        for later, own in entry.get("had", {}).items():
            if later not in storage:
                raise ValueError(f"The version after {entry['number']} lacks {later!r}")
            storage = storage.replace(later, own)
        when = {"when": _days_ago(entry["days_ago"])} if "days_ago" in entry else {}
        versions.append(msgspec.convert(entry | when | {"storage": storage}, Version))
    return versions[::-1]


def _flatten(entry: dict[str, Any], **defaults: Any) -> Iterator[Content]:
    fields = defaults | entry
    if "days_ago" in entry:
        fields["modified"] = _days_ago(entry["days_ago"])
    content = msgspec.convert(fields, Content)
    content.history = _history(content.storage, entry.get("earlier", []))
    yield content
    inherited = {
        "space": content.space,
        "parent": content.id,
        "author": content.author,
        "modified": content.modified,
    }
    for comment in entry.get("comments", []) + entry.get("replies", []):
        yield from _flatten(comment, type="comment", **inherited)
    for attachment in entry.get("attachments", []):
        name = attachment["file"]
        data = (FOLDER / "files" / name).read_bytes()
        yield from _flatten(attachment, type="attachment", title=name, data=data, **inherited)

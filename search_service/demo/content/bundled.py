"""Load the company wiki that ships in wiki/: one YAML file a space."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import yaml

from search_service.demo.content.model import Content, Space, Wiki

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


def _flatten(entry: dict[str, Any], **defaults: Any) -> Iterator[Content]:
    content = msgspec.convert(defaults | entry, Content)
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

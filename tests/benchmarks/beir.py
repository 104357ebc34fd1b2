"""BEIR folders as rows to measure, and the options that choose their queries."""

import csv
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

import click

from search_service.demo import BEIR_FIRST_ID

_HALVES = {"report": slice(1, None, 2), "tune": slice(0, None, 2), "all": slice(None)}


@dataclass
class Row:
    name: str
    folder: Path
    language: str
    # Each query's text, and the grades of its relevant pages by page id.
    queries: list[tuple[str, dict[str, int]]]


def row_options(command):
    folder = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
    for option in (
        click.option("--queries", type=click.IntRange(1), default=300, help="Sample size a set."),
        click.option(
            "--half",
            type=click.Choice(list(_HALVES)),
            default="report",
            help="Counted from 0, even queries are for tuning and odd ones for reporting.",
        ),
        click.argument("folders", type=folder, nargs=-1, required=True),
    ):
        command = option(command)
    return command


def load_rows(folders, half, size):
    """A Russian set makes two rows, one for each indexing language."""
    rows = []
    for folder in folders:
        gains = _gains(folder)
        asked = [query for _, query in records(folder / "queries.jsonl")][_HALVES[half]]
        judged = [(query["text"], gains[query["_id"]]) for query in asked if gains[query["_id"]]]
        sample = Random(0).sample(judged, min(size, len(judged)))
        text = " ".join(query["text"] for query in asked).lower()
        if len(re.findall("[а-яё]", text)) > len(re.findall("[a-z]", text)):
            for language in ("english", "russian"):
                rows.append(
                    Row(f"{folder.name}, {language.title()} index", folder, language, sample)
                )
        else:
            rows.append(Row(folder.name, folder, "english", sample))
    return rows


def _gains(folder):
    page_ids = {page["_id"]: str(BEIR_FIRST_ID + n) for n, page in records(folder / "corpus.jsonl")}
    gains = defaultdict(dict)
    for query, page, grade in labels(folder):
        gains[query][page_ids[page]] = grade
    return gains


def labels(folder):
    """Each query's id, the id of a page that is relevant to it, and the grade."""
    with (folder / "qrels" / "test.tsv").open(encoding="utf-8") as lines:
        for line in csv.DictReader(lines, delimiter="\t"):
            if (grade := int(line["score"])) > 0:
                yield line["query-id"], line["corpus-id"], grade


def records(path):
    lines = path.read_bytes().splitlines()
    return [(number, json.loads(line)) for number, line in enumerate(lines) if line.strip()]

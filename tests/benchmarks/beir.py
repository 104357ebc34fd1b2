"""BEIR folders as rows to measure, and the options that choose their queries."""

import csv
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from random import Random

import click

from search_service.demo import BEIR_FIRST_ID, DemoConfluence, beir_wiki

_HALVES = {"report": slice(1, None, 2), "tune": slice(0, None, 2), "all": slice(None)}


@dataclass
class Question:
    query: str
    alternatives: tuple[str, ...]
    # The grades of its relevant pages, by page id.
    gains: dict[str, int]


@dataclass
class Row:
    name: str
    folder: Path
    language: str
    questions: list[Question]
    is_russian: bool

    def demo(self):
        """The set as a demo Confluence in this process, for `async with`."""
        return DemoConfluence(beir_wiki(self.folder), language=self.language)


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


def load_rows(folders, half, size, *, by_model=False):
    """A Russian set makes two rows, one for each indexing language.

    `by_model` takes each question as a model would send it, from `alternatives.jsonl`, and leaves
    out the sets that have no such file.
    """
    rows = []
    for folder in folders:
        if by_model and not (folder / "alternatives.jsonl").exists():
            continue
        questions = _questions(folder, half, by_model)
        sample = Random(0).sample(questions, min(size, len(questions)))
        text = " ".join(question.query for question in questions).lower()
        if len(re.findall("[а-яё]", text)) > len(re.findall("[a-z]", text)):
            for language in ("english", "russian"):
                name = f"{folder.name}, {language.title()} index"
                rows.append(Row(name, folder, language, sample, is_russian=True))
        else:
            rows.append(Row(folder.name, folder, "english", sample, is_russian=False))
    return rows


def _questions(folder, half, by_model):
    gains = _gains(folder)
    asked = [query for _, query in records(folder / "queries.jsonl")][_HALVES[half]]
    judged = {query["_id"]: query["text"] for query in asked if gains[query["_id"]]}
    if not by_model:
        return [Question(text, (), gains[id]) for id, text in judged.items()]
    sent = {one["_id"]: one for _, one in records(folder / "alternatives.jsonl")}
    return [
        Question(sent[id]["query"], tuple(sent[id]["alternatives"]), gains[id])
        for id in judged
        if id in sent
    ]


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

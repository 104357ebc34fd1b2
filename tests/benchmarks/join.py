"""Makes long pages of a BEIR set's short ones: `python -m tests.benchmarks.join FROM TO`.

A company's FAQ is often one page with a heading for each question, and no public set is like that.
"""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import click

from tests.benchmarks.beir import labels, records

ENTRIES_A_PAGE = 5


def join(source, target):
    """Neighbours in one space become the sections of a page, which takes over their labels."""
    by_space = defaultdict(list)
    for _, entry in records(source / "corpus.jsonl"):
        by_space[entry.get("space", "FAQ")].append(entry)
    pages, page_of = [], {}
    for space, entries in by_space.items():
        for at in range(0, len(entries), ENTRIES_A_PAGE):
            sections, page = entries[at : at + ENTRIES_A_PAGE], str(len(pages))
            text = "\n\n".join(f"## {one['title']}\n\n{one['text']}" for one in sections)
            pages.append({"_id": page, "title": f"{space} {page}", "space": space, "text": text})
            page_of |= {one["_id"]: page for one in sections}
    rows = [("query-id", "corpus-id", "score")]
    rows += sorted({(query, page_of[entry], str(grade)) for query, entry, grade in labels(source)})

    (target / "qrels").mkdir(parents=True)
    shutil.copy(source / "queries.jsonl", target)
    (target / "corpus.jsonl").write_text("\n".join(map(json.dumps, pages)), encoding="utf-8")
    (target / "qrels" / "test.tsv").write_text("\n".join(map("\t".join, rows)), encoding="utf-8")


@click.command()
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("target", type=click.Path(path_type=Path))
def main(source, target):
    """Write the joined set into the new folder TARGET."""
    if target.exists():
        raise click.UsageError(f"{target} exists already.")
    join(source, target)


if __name__ == "__main__":
    main()

"""What the in-process reranker takes for one search: `python tests/benchmarks/reranker.py`.

It imports nothing from the tests, so another release's Python can run it for a comparison.
"""

import asyncio
import json
import time
from importlib import import_module
from pathlib import Path
from statistics import median

import click

PASSAGES, PASSAGE_CHARS = 16, 520


def _texts(path):
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines() if line.strip()]


async def _measure(reranker, queries, pages):
    wall, processor = [], []
    for number, query in enumerate(queries):
        chosen = (pages[(number * PASSAGES + at) % len(pages)] for at in range(PASSAGES))
        passages = [page[:PASSAGE_CHARS] for page in chosen]
        started, used = time.perf_counter(), time.process_time()
        await reranker.score(query, passages)
        wall.append(time.perf_counter() - started)
        processor.append(time.process_time() - used)
    return median(wall), median(processor)


@click.command(context_settings={"show_default": True})
@click.argument("model")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--searches", default=20)
@click.option(
    "--module",
    default="search_service.models.cross_encoder",
    help="Where LocalReranker is. In release 0.1: search_service.ranking.cross_encoder.",
)
def main(model, folder, searches, module):
    """Time MODEL on the queries and pages of a BEIR FOLDER."""
    reranker = import_module(module).LocalReranker(model, 600)
    queries, pages = _texts(folder / "queries.jsonl"), _texts(folder / "corpus.jsonl")
    wall, processor = asyncio.run(_measure(reranker, queries[:searches], pages))
    click.echo(
        f"{PASSAGES} passages, median: {wall:.3f} s, and {processor:.3f} s of processor time"
    )


if __name__ == "__main__":
    main()

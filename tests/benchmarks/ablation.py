"""What each part of the default search earns: `python -m tests.benchmarks.ablation FOLDER...`."""

import asyncio
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import click

from confluence_search.runtime.logs import configure_logs
from search_service.query import cleanup, terms
from search_service.ranking import matches, scoring, signals
from search_service.runtime.http import HttpClient
from search_service.search import demotion, plan
from search_service.search.page_texts import PageTexts, stand_in
from search_service.text import lexicon, spelling
from tests.benchmarks import searches
from tests.benchmarks.beir import load_rows, row_options
from tests.benchmarks.clients import Grpc
from tests.benchmarks.measuring import change, mean_loss, measure
from tests.benchmarks.report import table
from tests.support.service import service_for


def _changed(owner, name, alter):
    """Patches a function so that its result goes through `alter`."""
    real = getattr(owner, name)
    return patch.object(owner, name, lambda *given, **named: alter(real(*given, **named)))


def _without_request(at):
    return [_changed(plan, "for_query", lambda planned: planned[:at] + planned[at + 1 :])]


async def _excerpts_only(self, site, rows, time_limit):
    return list(map(stand_in, rows))


def _evenly_weighted(term):
    return replace(term, weight=terms.SIDE_WEIGHT if term.is_function_word else 1)


# What is removed, and the patches that remove it. The first entry is the baseline.
REMOVALS = {
    "Nothing": [],
    **{
        f"Signal `{name}`": [patch.dict(scoring.WEIGHTS, {name: 0})]
        for name in scoring.WEIGHTS
        if name != "variants"  # only a score merge has it
    },
    "Full phrase request": _without_request(0),
    "Word forms request": _without_request(1),
    "Strict variants request": _without_request(2),
    "Lowering of repeated excerpts": [patch.object(demotion, "REPEAT_KEEPS", 1)],
    "Page text": [patch.object(PageTexts, "documents", _excerpts_only)],
    "Heading boost": [patch.object(signals, "HEADING_BOOST", 1)],
    "Related words": [_changed(matches, "_locate", lambda hits: [a[hits[2]] for a in hits])],
    "Word frequency in the language": [_changed(terms, "_term", _evenly_weighted)],
    "Typo correction": [patch.object(spelling, "guesses", lambda word: ("", ()))],
    "Greeting removal": [patch.object(cleanup, "without_courtesies", str)],
    "Noun pass": [patch.object(lexicon, "noun_lemma", lambda word: None)],
}
_forget_terms = terms._term.cache_clear


def _remembering_replies():
    """Most removals send what the baseline sent, and the wiki does not change."""
    real, replies = HttpClient.send, {}

    async def send(self, url, headers, **options):
        if url not in replies:
            replies[url] = await real(self, url, headers, **options)
        return replies[url]

    return patch.object(HttpClient, "send", send)


async def _run(rows, names):
    results = {name: [] for name in names}
    for row in rows:
        async with row.demo() as demo, service_for(demo) as stub:
            search = partial(searches.ours, Grpc(stub))
            with _remembering_replies():
                for name in names:
                    _forget_terms()
                    with ExitStack() as patches:
                        for one in REMOVALS[name]:
                            patches.enter_context(one)
                        results[name].append(await measure(row, demo, search, f"removed: {name}"))
    return results


def _is_chosen(name, only):
    return not only or any(text.lower() in name.lower() for text in only)


@click.command(context_settings={"show_default": True})
@row_options
@click.option("--only", multiple=True, help="Only the removals with this text in their name.")
def main(folders, half, queries, only):
    """Measure the default search with one part removed at a time."""
    configure_logs("WARNING")
    rows = load_rows(folders, half, queries)
    baseline, *others = REMOVALS
    names = [baseline, *(name for name in others if _is_chosen(name, only))]
    results = asyncio.run(_run(rows, names))
    lines = []
    for name, measured in results.items():
        loss = mean_loss(measured)
        figures = [f"{value:.3f}" for value in (*(one.quality.ndcg for one in measured), loss)]
        lines.append([name, *figures, change(loss, mean_loss(results[baseline]))])
    header = ["Removed", *(row.name for row in rows), "Mean of (1 − nDCG@10)", "Change"]
    table("nDCG@10 with one part removed", header, lines)


if __name__ == "__main__":
    main()

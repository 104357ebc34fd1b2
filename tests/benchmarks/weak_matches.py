"""How often `hint` is set: for questions that a set answers, and for another set's questions."""

from random import Random
from statistics import fmean

from tests.benchmarks.report import progress, table

_ANSWERED_WITHIN = 3


async def hints_table(title, rows, start, **options):
    """`start(demo)` runs our server. Each set is indexed in English."""
    rows = [row for row in rows if row.language == "english"]
    lines, rates = [], []
    for row in rows:
        async with row.demo() as demo, start(demo) as server:
            own = [await _ask(server.mcp, question, options) for question in row.questions]
            foreign = [await _ask(server.mcp, one, options) for one in _foreign(row, rows)]
        answered = [has_hint for has_hint, is_answered in own if is_answered]
        groups = [has_hint for has_hint, _ in foreign], answered
        lines.append([row.name, *(_share(group) for group in groups)])
        rates.append(groups)
        progress(f"{title}: {lines[-1]}")
    means = [[fmean(group) for group in column if group] for column in zip(*rates, strict=True)]
    lines.append(["Mean", *(f"{fmean(mean):.0%}" if mean else "n/a" for mean in means)])
    table(title, ["Set", "Other sets' questions flagged", "Answered questions flagged"], lines)


def _foreign(row, rows):
    """Other sets' questions in the same language, since those in another are too easy to tell."""
    own = {question.query for question in row.questions}
    pool = [
        question
        for other in rows
        # Sets made of one source, such as a set and its joined form, ask the same questions.
        if other.is_russian == row.is_russian and own.isdisjoint(q.query for q in other.questions)
        for question in other.questions
    ]
    return Random(0).sample(pool, min(len(pool), len(own)))


async def _ask(client, question, options):
    alternatives = list(question.alternatives)
    reply = await client.call(
        "search_content", query=question.query, alternatives=alternatives, **options
    )
    first = [hit["id"] for hit in reply["results"][:_ANSWERED_WITHIN]]
    return bool(reply.get("hint")), not question.gains.keys().isdisjoint(first)


def _share(flags):
    return f"{fmean(flags):.0%} of {len(flags)}" if flags else "n/a"

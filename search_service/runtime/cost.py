"""Rough estimates of a job's CPU time, in milliseconds. `Workers` decides by them where it runs."""


def of_converting(*texts: str) -> float:
    """Turning markup into Markdown, or cutting Markdown up. Tags and lines cost the most."""
    return sum(len(t) / 40_000 + t.count("<") / 400 + t.count("\n") / 300 for t in texts)


def of_indexing(storage: str) -> float:
    """Finding the words of a storage body, for ranking."""
    return len(storage) / 50_000 + storage.count("<") / 2_000 + storage.count("<ac:") / 300


def of_parsing_query(*texts: str) -> float:
    """Looking up the words' forms and checking their spelling."""
    return sum(map(len, texts)) / 40


def of_ranking(words: int, terms: int) -> float:
    """Scoring pages of this many words in all. Up to a dozen terms cost about the same as one."""
    return words * max(terms, 12) / 240_000

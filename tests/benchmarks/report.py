"""Progress goes to stderr and Markdown to stdout."""

import sys


def progress(message):
    print(message, file=sys.stderr, flush=True)


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    body = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    print(f"### {title}\n\n{body}\n", flush=True)


def verdict(is_met):
    return "pass" if is_met else "**miss**"

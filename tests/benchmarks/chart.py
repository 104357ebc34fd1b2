"""Draws docs/quality.svg from the first table of figures in docs/quality.md.

Run as `python -m tests.benchmarks.chart`.
"""

import re

from tests.docs.pages import DOCS

CHART = DOCS / "quality.svg"
# A column of the table, its name in the legend, and its colour.
SERIES = (
    (0, "mcp-atlassian", "#9aa4ae"),
    (2, "Ours, the query alone", "#79b1ec"),
    (3, "Ours, with alternatives", "#0b5cad"),
)
LEFT, TOP, FULL_BAR, BAR, GROUP, WIDTH = 200, 64, 460, 13, 54, 720


def drawn():
    section = (DOCS / "quality.md").read_text(encoding="utf-8").partition("## With alternatives")[2]
    table = re.search(r"\|---.*?\n(.*?)\n\| Mean", section, re.DOTALL)[1]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()]
    height = TOP + GROUP * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="12" fill="#1f2328">',
        f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
        '<text x="12" y="22" font-size="14" font-weight="bold">'
        "nDCG@10 on the demo wiki: 1 means that the right page is always first</text>",
    ]
    for at, (_, name, colour) in enumerate(SERIES):
        x = LEFT + (0, 125, 295)[at]
        parts.append(f'<rect x="{x}" y="36" width="12" height="12" fill="{colour}"/>')
        parts.append(f'<text x="{x + 17}" y="46">{name}</text>')
    for number, (name, *figures) in enumerate(rows):
        top = TOP + GROUP * number
        parts.append(f'<text x="{LEFT - 10}" y="{top + 25}" text-anchor="end">{name}</text>')
        for at, (column, _, colour) in enumerate(SERIES):
            y, length = top + (BAR + 1) * at, round(FULL_BAR * float(figures[column]))
            parts += [
                f'<rect x="{LEFT}" y="{y}" width="{length}" height="{BAR}" fill="{colour}"/>',
                f'<text x="{LEFT + length + 5}" y="{y + 11}">{figures[column]}</text>',
            ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(drawn(), encoding="utf-8")

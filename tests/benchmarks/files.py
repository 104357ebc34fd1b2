"""Office files and PDFs beside markitdown: `python -m tests.benchmarks.files [FILE]...`."""

import json
import re
import subprocess
import sys
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import click
import docx
import pptx

from tests.benchmarks.report import progress, table, verdict
from tests.support.files import saved, workbook
from tests.support.pdf import drawn_pdf, table_at, text_at

PEER, PEER_VERSION = "markitdown", "0.1.10"
TARGET = 5
# Each side is a process that defines `convert`, and then times each path that it is sent.
SETUP = {
    "Ours": """
from search_service.convert.files.dispatch import convert_file
convert = lambda data, path: convert_file(data, path.name, "").markdown
""",
    PEER: f"""
import io, markitdown
assert markitdown.__version__ == "{PEER_VERSION}", markitdown.__version__
peer = markitdown.MarkItDown()
convert = lambda data, path: peer.convert(io.BytesIO(data), file_extension=path.suffix).markdown
""",
}
LOOP = """
import json, pathlib, sys, time
for line in sys.stdin:
    path = pathlib.Path(json.loads(line))
    data, start = path.read_bytes(), time.process_time()
    text = convert(data, path)
    print(json.dumps([time.process_time() - start, text]), flush=True)
"""
WORDS = re.findall(r"\w+", "leave policy server backup invoice approve within days the of owner")


def sentence(random, length=12):
    return " ".join(random.choices(WORDS, k=length)) + f" {random.randrange(10_000)}"


def rows(random, count):
    return [[sentence(random, 1) for _ in range(4)] for _ in range(count)]


def word_document(random, pages):
    document = docx.Document()
    for _ in range(pages):
        document.add_heading(sentence(random, 3))
        for style in (None, None, None, None, "List Number", "List Number", "List Bullet"):
            paragraph = document.add_paragraph(sentence(random, 25), style)
            paragraph.add_run(f" {sentence(random, 3)}").bold = True
        for cell in document.add_table(5, 4)._cells:
            cell.text = sentence(random, 1)
    return saved(document)


def spreadsheet(random, count):
    def fill(book, sheet):
        formats = [book.add_format({"num_format": c}) for c in ("0", "#,##0.00", "0%", "d.m.yy")]
        sheet.write_row(0, 0, ["Item", "Owner", "State", "Note", "Id", "Sum", "Share", "Due"])
        for at, texts in enumerate(rows(random, count), 1):
            sheet.write_row(at, 0, texts)
            values = at, random.random() * 10**5, random.random(), 46_000 + at % 365
            for column, (value, look) in enumerate(zip(values, formats, strict=True), 4):
                sheet.write(at, column, value, look)

    return workbook(fill)


def presentation(random, slides):
    deck = pptx.Presentation()
    for _ in range(slides):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = sentence(random, 3)
        slide.placeholders[1].text = "\n".join(sentence(random) for _ in range(5))
        slide.notes_slide.notes_text_frame.text = sentence(random, 30)
        for cell in slide.shapes.add_table(3, 3, 0, 5_000_000, 9000, 9000).table.iter_cells():
            cell.text = sentence(random, 1)
    return saved(deck)


def report(random, pages):
    def page():
        lines = (text_at(40, 770 - 13 * at, sentence(random, 14)) for at in range(36))
        return "".join(lines) + table_at(250, rows(random, 6))

    return drawn_pdf(*(page() for _ in range(pages)))


GENERATED = {
    "{} pages.docx": (word_document, 3, 100),
    "{} rows.xlsx": (spreadsheet, 50, 5000),
    "{} slides.pptx": (presentation, 5, 100),
    "{} pages.pdf": (report, 3, 60),
}


def generated(folder):
    for name, (make, *sizes) in GENERATED.items():
        for size in sizes:
            path = Path(folder, name.format(size))
            path.write_bytes(make(Random(0), size))
            yield path


def started(python, side):
    command = [*python, "-c", SETUP[side] + LOOP]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def timed(process, path):
    print(json.dumps(str(path)), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


def share_found(ours, theirs):
    """Of markitdown's words. It adds a few of its own, and runs those of some PDFs together."""
    letters, words = re.sub(r"[\W\d_]", "", ours), set(re.findall(r"[^\W\d_]{3,}", theirs))
    return sum(word in letters for word in words) / len(words)


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--peer", help=f"The Python of an installed {PEER} {PEER_VERSION}. Else uvx gets one."
)
@click.option("--rounds", default=5, show_default=True)
def main(files, peer, rounds):
    """Times generated files, and any FILES given."""
    uvx = ["uvx", f"--from={PEER}[docx,pdf,pptx,xls,xlsx]=={PEER_VERSION}", "python"]
    lines, totals = [], [0, 0]
    with (
        TemporaryDirectory() as folder,
        started([sys.executable], "Ours") as ours,
        started([peer] if peer else uvx, PEER) as theirs,
    ):
        for path in [*generated(folder), *files]:
            progress(path.name)
            # The first reading also imports the libraries, and is not timed.
            share = share_found(*(timed(side, path)[1] for side in (ours, theirs)))
            samples = [[timed(side, path)[0] for side in (ours, theirs)] for _ in range(rounds)]
            times = [1000 * median(side) for side in zip(*samples, strict=True)]
            totals = [total + time for total, time in zip(totals, times, strict=True)]
            lines.append(row(path.name, times, f"{share:.0%}"))
    table(
        f"Converting a file, in milliseconds of CPU. Target: {TARGET} times as fast",
        ["File", "Ours", PEER, "Times as fast", "Target", "Its words that we have"],
        [*lines, row("All", totals, "")],
    )


def row(name, times, words):
    ratio = times[1] / times[0]
    return [
        name,
        *(f"{time:.1f}" for time in times),
        f"{ratio:.1f}",
        verdict(ratio >= TARGET),
        words,
    ]


if __name__ == "__main__":
    main()

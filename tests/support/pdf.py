"""A small PDF writer."""


def pdf(*pages, trailer=""):
    """A page for each text."""
    lines = (" ".join(f"({line}) '" for line in text.splitlines()) for text in pages)
    return drawn_pdf(*(f"BT /F 10 Tf 12 TL 40 780 Td {one} ET" for one in lines), trailer=trailer)


def text_at(x, y, text, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET "


def table_at(y, rows):
    """Columns that only their positions tell apart."""
    return "".join(
        text_at(40 + 120 * across, y - 16 * down, cell)
        for down, row in enumerate(rows)
        for across, cell in enumerate(row)
        if cell
    )


def drawn_pdf(*streams, annotations="", trailer=""):
    """A page for each content stream, each with these annotations."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(streams)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(streams)}/Kids[{kids}]>>",
    ]
    for stream in streams:
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects) + 2} 0 R"
            f"/Annots[{annotations}]"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, item in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{item}\nendobj\n"
    end = (
        f"trailer\n<</Root 1 0 R/Size {len(objects) + 1}{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    )
    return (body + index + end).encode()

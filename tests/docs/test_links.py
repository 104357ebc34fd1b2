import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, tokens


def links(page):
    for token in tokens(page):
        for child in token.children or ():
            if target := child.attrs.get("href") or child.attrs.get("src"):
                yield urlsplit(target)


def anchors(page):
    """As GitHub makes them."""
    return {
        re.sub(r"[^\w -]", "", text.content.lower()).replace(" ", "-")
        for opening, text in pairwise(tokens(page))
        if opening.type == "heading_open"
    }


def resolves(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    if target.exists() and link.fragment and target.suffix == ".md":
        return unquote(link.fragment) in anchors(target)
    return target.exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    relative = [link for link in links(page) if not link.scheme]
    assert [link.geturl() for link in relative if not resolves(page, link)] == []

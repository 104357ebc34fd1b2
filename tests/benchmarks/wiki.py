"""A seeded wiki of a few thousand pages, and the process that serves it as a demo Confluence."""

import asyncio
import sys
from functools import cache
from itertools import accumulate, count, cycle
from pathlib import Path
from random import Random

from aiohttp import web

from search_service.demo import Behaviour, Content, DemoConfluence, Fault, Space, Wiki
from search_service.demo.content import view
from search_service.text.lexicon import frequencies, is_function_word
from tests.support.pdf import pdf
from tests.support.service import ALICE

# Ids. Even ones are in English and odd ones in Russian.
HOME, FEW_CHILDREN, MANY_CHILDREN, PAGE_100_KB, PAGE_5_MB, SMALL_PDF, LARGE_PDF = range(1000, 1007)
PAGES = range(10_000, 12_400)  # 2 to 12 KB of storage
ARTICLES = range(20_000, 20_600)  # 15 to 30 KB
REAL_PAGES = range(30_000, 30_100)  # rendered by a real Confluence, if any files are given
CHILDREN = {FEW_CHILDREN: PAGES[:10], MANY_CHILDREN: PAGES[10:210]}
ARTICLE_SPACE = "DOCS"
SPACES = [*(f"TEAM{number}" for number in range(40)), ARTICLE_SPACE]
_PDF_PAGES = {SMALL_PDF: 2, LARGE_PDF: 300}


def title(page):
    """Five words that are neither common nor rare."""
    return " ".join(Random(page).sample(_title_words(page % 2), 5)).capitalize()


def question(page):
    return f"{('how to', 'как')[page % 2]} {title(page).lower()}"


def first_word(page):
    """No other page has this or `last_word`: together they show a page was read whole."""
    return f"start{page}"


def last_word(page):
    return f"finish{page}"


def generate():
    random = Random(0)
    parents = {child: parent for parent, children in CHILDREN.items() for child in children}
    sizes = dict.fromkeys([HOME, *CHILDREN], 2000) | {PAGE_100_KB: 100_000, PAGE_5_MB: 5_000_000}
    contents = [generated_page(page, SPACES[0], size) for page, size in sizes.items()]
    for page in PAGES:
        space = SPACES[0] if page in parents else random.choice(SPACES[:-1])
        contents.append(
            generated_page(page, space, random.triangular(2e3, 12e3, 2e3), parents.get(page))
        )
    contents += [
        generated_page(page, ARTICLE_SPACE, random.uniform(15e3, 30e3)) for page in ARTICLES
    ]
    contents += [_attachment(number, length) for number, length in _PDF_PAGES.items()]
    return Wiki([Space(key, key.title()) for key in SPACES], contents)


@cache
def _vocabulary(is_russian):
    """The language's commonest words, with running totals of their frequencies."""
    first, last = "аё" if is_russian else "az"
    shares = {word: 10 ** (zipf - 9) for word, zipf in frequencies(russian=is_russian).items()}
    words = [word for word in shares if first <= min(word) and max(word) <= last]
    return words, list(accumulate(map(shares.get, words)))


@cache
def _title_words(is_russian):
    words, _ = _vocabulary(is_russian)
    return [word for word in words[300:6000] if len(word) > 3 and not is_function_word(word)]


def _writer(random, is_russian):
    words, totals = _vocabulary(is_russian)
    return lambda many: " ".join(random.choices(words, cum_weights=totals, k=many))


def generated_page(page, space, size, parent=None):
    random = Random(page)
    say = _writer(random, page % 2)
    blocks = [f"<p>{first_word(page)} {title(page)}. {say(20)}.</p>"]
    while size > 0:
        blocks.append(_block(random, say))
        size -= len(blocks[-1].encode())
    storage = f"{''.join(blocks)}<p>{last_word(page)}</p>"
    return Content(str(page), "page", space, title(page), storage, parent and str(parent))


def _block(random, say):
    def each(tag, many, length):
        return "".join(f"<{tag}>{say(length)}</{tag}>" for _ in range(many))

    match random.randrange(20):
        case 0 | 1 | 2:
            return f"<h2>{say(4).capitalize()}</h2><p>{say(40).capitalize()}.</p>"
        case 3 | 4:
            return f"<ul>{each('li', 4, 8)}</ul>"
        case 5:
            rows = "".join(f"<tr>{each('td', 3, 3)}</tr>" for _ in range(5))
            return f"<table><tbody><tr>{each('th', 3, 1)}</tr>{rows}</tbody></table>"
        case 6:
            code = "\n".join(f"  option_{random.randrange(999)}: {say(2)}" for _ in range(6))
            body = f"<ac:plain-text-body><![CDATA[{code}]]></ac:plain-text-body>"
            return _macro("code", body, language="yaml")
        case 7:
            body = f"<ac:rich-text-body>{each('p', 1, 25)}</ac:rich-text-body>"
            return _macro(random.choice(["info", "warning", "expand"]), body, title=say(2))
        case 8:
            target = f'<ri:page ri:content-title="{title(HOME)}" ri:space-key="{SPACES[0]}" />'
            status = _macro("status", "", colour="Green", title=say(1))
            return f"<p>{status} {say(15)} <ac:link>{target}</ac:link>.</p>"
        case _:
            return f"<p>{say(25).capitalize()} {each('strong', 1, 2)}. {say(30).capitalize()}.</p>"


def _macro(name, body, **parameters):
    given = "".join(
        f'<ac:parameter ac:name="{k}">{v}</ac:parameter>' for k, v in parameters.items()
    )
    return f'<ac:structured-macro ac:name="{name}">{given}{body}</ac:structured-macro>'


def _attachment(number, length):
    say = _writer(Random(number), is_russian=False)
    pages = ["\n".join([first_word(number), *(say(14) for _ in range(55))]) for _ in range(length)]
    file = {"media_type": "application/pdf", "data": pdf(*pages)}
    return Content(str(number), "attachment", SPACES[0], f"{number}.pdf", parent=str(HOME), **file)


def _with_real_markup(wiki, files):
    """Adds pages that the demo serves as the files have them, and does not render itself."""
    views, render = {}, view.render
    for page, file in zip(REAL_PAGES, cycle(files), strict=False):
        markup = Path(file).read_text(encoding="utf-8")
        views[str(page)] = f"<p>{first_word(page)}</p>{markup}<p>{last_word(page)}</p>"
        # mcp-atlassian converts the storage format, so it gets the same markup there.
        fields = {"storage": views[str(page)]}
        wiki.contents.append(Content(str(page), "page", SPACES[0], title(page), **fields))
    rendered, serial = {}, count()

    def served(site, content, *more, **named):
        """The comment makes the body a new one, so that no server can reuse its conversion."""
        if content.id in views:
            return f"{views[content.id]}<!-- {next(serial)} -->"
        # An edit here changes no text, and rendering 5 MB again would stall the whole wiki.
        if content.id not in rendered:
            rendered[content.id] = render(site, content, *more, **named)
        return f"{rendered[content.id]}<!-- {content.version} -->"

    view.render = served
    return wiki


def _prime(demo):
    """The demo is slow the first time it renders or excerpts a page. No server should pay that."""
    for entry in demo._index._entries:
        demo._index.excerpt(entry, set())
    for content in demo._site.contents.values():
        view.render(demo._site, content, ALICE)


async def _serve(port, control_port, markup):
    demo = DemoConfluence(_with_real_markup(generate(), markup), port=port)

    async def behave(request):
        fields = await request.json()
        faults = [Fault(**fault) for fault in fields.pop("faults", [])]
        demo.behaviour = Behaviour(**fields, faults=faults)
        return web.Response()

    async def edit(request):
        # `demo.put` would index each page again, which takes minutes for all of them.
        for content in demo._site.contents.values():
            content.version += 1
        return web.Response()

    control = web.Application()
    control.add_routes([web.post("/behave", behave), web.post("/edit", edit)])
    runner = web.AppRunner(control)
    await runner.setup()
    async with demo:
        _prime(demo)
        await web.TCPSite(runner, "127.0.0.1", control_port).start()
        await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(_serve(*map(int, sys.argv[1:3]), sys.argv[3:]))

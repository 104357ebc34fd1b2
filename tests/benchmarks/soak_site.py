"""The soak's Confluence, as a process: the generated wiki, with large files added."""

import asyncio
import sys
from random import Random

from aiohttp import web

from search_service.demo import Behaviour, Content, DemoConfluence, Fault
from tests.benchmarks import wiki
from tests.support.pdf import pdf

# Each has an id of its own, so that no cache or shared request helps.
LARGE_FILES = range(30_000, 30_080)  # 38 MiB: even ones are PDFs, and odd ones logs
LONG_PDFS = range(31_000, 31_040)
SMALL_TABLES = range(32_000, 32_020)
SLOW_FILE = 33_000  # a large PDF that comes at 1 MB a second
FIRST_WORD = "Aardvark"
_LARGE_BYTES = 38 << 20


def _files():
    short = pdf(FIRST_WORD)
    # Bytes that hold no text, as the pictures of a real PDF of this size would be.
    padding = Random(0).randbytes(_LARGE_BYTES // 2).hex().encode()
    large = short + b"\n%" + padding + b"\n" + short[short.rindex(b"startxref") :]
    line = f"{FIRST_WORD} 2026-01-15 09:00:00 INFO the shipment left the warehouse\n"
    kinds = {
        "pdf": ([*LARGE_FILES[::2], SLOW_FILE], large),
        "log": (LARGE_FILES[1::2], line.encode() * (_LARGE_BYTES // len(line))),
        "long.pdf": (LONG_PDFS, pdf(*[line * 55] * 500)),
        "csv": (SMALL_TABLES, f"name,count\n{FIRST_WORD},1\n".encode()),
    }
    place = {"space": wiki.SPACES[0], "parent": str(wiki.MANY_CHILDREN)}
    for ending, (numbers, data) in kinds.items():
        for number in numbers:
            yield Content(str(number), "attachment", title=f"{number}.{ending}", data=data, **place)


class _Site(DemoConfluence):
    async def _answer(self, handler, kind, request, entry):
        whole = await super()._answer(handler, kind, request, entry)
        if not request.path.endswith(f"/{SLOW_FILE}.pdf"):
            return whole
        response = web.StreamResponse(headers=whole.headers)
        await response.prepare(request)
        for at in range(0, len(whole.body), 250_000):
            await response.write(whole.body[at : at + 250_000])
            await asyncio.sleep(0.25)
        return response


async def _serve(port, control_port):
    content = wiki.generate()
    content.contents += _files()
    # This page holds nearly every word. It stays out of the index, or most searches would fetch it.
    huge = next(page for page in content.contents if page.id == str(wiki.PAGE_5_MB))
    content.contents.remove(huge)
    site = _Site(content, port=port)
    site.behaviour.index_lags = True
    site.put(huge)

    async def behave(request):
        fields = await request.json()
        fields["faults"] = [Fault(**fault) for fault in fields.get("faults", [])]
        site.behaviour = Behaviour(**fields)
        return web.Response()

    runner = web.ServerRunner(web.Server(behave))
    await runner.setup()
    async with site:
        wiki._prime(site)
        await web.TCPSite(runner, "127.0.0.1", control_port).start()
        await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(_serve(*map(int, sys.argv[1:])))

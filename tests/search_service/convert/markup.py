"""Storage and view markup for tests, and a site that serves a view exactly as given."""

from contextlib import asynccontextmanager
from unittest.mock import patch

from confluence_search.v1 import search_service_pb2 as pb
from search_service.demo.content import view as demo_view
from tests.support.wikis import page, serving


def macro(kind, body="", plain="", macro_id="", **parameters):
    inner = "".join(
        f'<ac:parameter ac:name="{name.strip("_")}">{value}</ac:parameter>'
        for name, value in parameters.items()
    )
    inner += f"<ac:rich-text-body>{body}</ac:rich-text-body>" if body else ""
    inner += f"<ac:plain-text-body><![CDATA[{plain}]]></ac:plain-text-body>" if plain else ""
    identity = f' ac:macro-id="{macro_id}"' if macro_id else ""
    return f'<ac:structured-macro ac:name="{kind}"{identity}>{inner}</ac:structured-macro>'


def page_link(title, key=""):
    space = f'ri:space-key="{key}" ' if key else ""
    return f'<ac:link><ri:page {space}ri:content-title="{title}" /></ac:link>'


def mention(user):
    return f'<ac:link><ri:user ri:userkey="{user}"/></ac:link>'


def table(*rows):
    return f"<table><tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"


def rendered(kind, inner="", macro_id="", tag="div"):
    identity = f' data-macro-id="{macro_id}"' if macro_id else ""
    return f'<{tag} class="conf-macro" data-macro-name="{kind}"{identity}>{inner}</{tag}>'


def app_frame(kind, macro_id=""):
    frame = rendered(kind, '<div class="ap-content"> </div><script>open()</script>', macro_id)
    return frame.replace("conf-macro", "ap-container conf-macro")


@asynccontextmanager
async def serving_view(flavour, view, storage, *others, **settings):
    """Page 2 has this storage, and every content is rendered as this view."""
    with patch.object(demo_view, "render", lambda *_, **__: view):
        async with serving(flavour, page(2, storage=storage), *others, **settings) as served:
            yield served


async def read(service, content_id="2", **fields):
    request = pb.ReadContentRequest(content_id=content_id, **fields)
    return (await service.ReadContent(request)).markdown


async def search(service, query, **fields):
    return (await service.SearchContent(pb.SearchContentRequest(query=query, **fields))).results

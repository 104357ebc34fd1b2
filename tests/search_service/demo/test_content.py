import json
import sys

import aiohttp
import pytest

from search_service.demo import BEIR_FIRST_ID, beir_wiki, bundled_wiki
from search_service.demo.content.site import tiny_link
from tests.support.processes import spawned


def ids(reply):
    return [row["id"] for row in reply["results"]]


async def test_data_center_has_no_folders_and_hides_the_trash(dc):
    assert ids(await dc.json("/rest/api/content/1/child/page", login="bob")) == ["3", "4"]
    assert (await dc.get("/rest/api/content/7")).status == 404
    assert (await dc.get("/rest/api/content/6", login="bob")).status == 404


async def test_expanded_children_stop_at_25(dc):
    page = await dc.json("/rest/api/content/100", expand="children.page")
    assert page["children"]["page"]["size"] == 25
    assert ids(await dc.json(page["children"]["page"]["_links"]["next"]))[0] == "126"


async def test_data_center_comments_space_and_download(dc):
    expand = "ancestors,container,extensions.inlineProperties,extensions.resolution"
    reply = await dc.json("/rest/api/content/3/child/comment", depth="all", expand=expand)
    question, answer = reply["results"]
    assert question["extensions"]["inlineProperties"]["originalSelection"] == "client"
    assert (answer["ancestors"][0]["id"], answer["container"]["id"]) == ("8", "3")
    assert (await dc.json("/rest/api/space/OPS", expand="homepage"))["homepage"]["id"] == "1"
    [file] = (await dc.json("/rest/api/content/3/child/attachment"))["results"]
    assert await (await dc.get(file["_links"]["download"])).read() == b"%PDF"


async def test_includes_follow_the_readers_rights(dc):
    for login, visible in [("alice", True), ("bob", False)]:
        page = await dc.json("/rest/api/content/1", expand="body.view", login=login)
        assert ("Payroll figures" in page["body"]["view"]["value"]) is visible


async def test_cloud_has_a_route_a_type(cloud):
    assert (await cloud.get("/rest/api/content/3")).status == 410
    assert (await cloud.json("/api/v2/pages/7"))["status"] == "trashed"
    for path in ["pages/11", "pages/2", "footer-comments/8"]:
        assert (await cloud.get(f"/api/v2/{path}")).status == 404
    for path, expected in {
        "pages/1/children": ["4", "5"],
        "pages/1/direct-children": ["2", "4", "5"],
        "folders/2/direct-children": ["3"],
        "pages/3/ancestors": ["1", "2"],
        "pages/3/inline-comments": ["8"],
        "inline-comments/8/children": ["9"],
        "pages/3/attachments": ["att10"],
        "spaces?keys=OPS": ["9001"],
        "pages?space-id=9001&title=Disks": ["4"],
    }.items():
        assert ids(await cloud.json(f"/api/v2/{path}")) == expected


async def test_v2_next_link_includes_the_context(cloud):
    link = (await cloud.json("/api/v2/pages/100/direct-children"))["_links"]["next"]
    assert ids(await cloud.json(cloud.demo.url.removesuffix("/wiki") + link))[0] == "126"


async def test_cloud_download_is_signed_and_refuses_credentials(cloud):
    file = await cloud.json("/api/v2/attachments/att10")
    assert (await cloud.get(file["downloadLink"])).status == 401
    redirect = await cloud.get("/rest/api/content/3/child/attachment/att10/download")
    assert (await cloud.get(redirect.headers["Location"])).status == 400
    assert await (await cloud.get(redirect.headers["Location"], login=None)).read() == b"%PDF"


@pytest.mark.parametrize(
    ("content_id", "code"),
    [("47456033", "IR-UAg"), ("71210367", "f5U_B"), ("608501837", "TQBFJ"), ("16711835", "mwD-/")],
)
def test_tiny_links_match_real_ones(content_id, code):
    assert tiny_link(content_id) == f"/x/{code}"


@pytest.mark.parametrize("flavour", ["datacenter", "cloud"])
async def test_every_bundled_link_opens_without_a_login(start, flavour):
    site = await start(bundled_wiki(), flavour=flavour)
    rows = await site.json(
        "/rest/api/content/search", cql="id = 0 or id != 0", limit=250, login="bob"
    )
    assert rows["size"] > 40
    for row in rows["results"]:
        for link in row["_links"].keys() & {"webui", "tinyui"}:
            response = await site.get(row["_links"][link], login=None)
            html = await response.text()
            assert response.status == 200, row
            assert "<ac:" not in html


async def test_beir_documents_become_storage_pages(start, tmp_path):
    text = "## Use\nRun `a<b`\n\n```sh\nx ]]> y\n```\n| K | V |\n| --- | --- |\n| 1 | 2 |\n- item"
    document = {"_id": "secret", "title": "T", "text": text, "metadata": {"space": "My docs"}}
    (tmp_path / "corpus.jsonl").write_text(json.dumps(document))
    site = await start(beir_wiki(tmp_path))
    page = await site.json(f"/rest/api/content/{BEIR_FIRST_ID}", expand="body.view,space")
    assert page["space"]["key"] == "MYDOCS"
    for markup in ["Use</h2>", "<code>a&lt;b</code>", "x ]]&gt; y</pre>", "K</th>", "<li>item"]:
        assert markup in page["body"]["view"]["value"]
    assert await site.ids('text ~ "secret"') == []


async def test_command_prints_its_url_counts_requests_and_ends_on_sigterm():
    async with spawned([sys.executable, "-m", "search_service.demo"]) as process:
        url = (await process.stdout.readline()).decode().strip()
        async with aiohttp.ClientSession() as http:
            assert (await http.get(f"{url}/rest/api/search")).status == 401
            stats = await (await http.get(url.replace("/confluence", "/_demo/stats"))).json()
        assert stats["by_kind"] == {"search": 1}
        process.terminate()
        assert await process.wait() == 0

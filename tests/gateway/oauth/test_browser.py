"""A sign-in in Chromium, which enforces what plain HTTP clients do not: cookies' rules and CSP."""

import asyncio
import shutil

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from playwright.async_api import async_playwright

from tests.support.processes import free_port
from tests.support.sign_in import App, SdkSignIn, gateway_with_sign_in

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
NAME = "Чат <script>alert(1)</script>"


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
async def test_a_person_signs_in_and_another_site_cannot_frame_the_page(confluence):
    arrived, port = asyncio.Queue(), free_port()

    async def clients_site(request):
        if request.path == "/callback":
            arrived.put_nowait(request.query)
        return web.Response(text="<p>Done", content_type="text/html")

    # The gateway is on localhost and the rest on 127.0.0.1, so that each hop is cross-site.
    public = f"http://localhost:{port}"
    async with (
        gateway_with_sign_in(confluence, mcp_port=port, mcp_public_url=public) as gateway,
        RawTestServer(clients_site) as site,
        async_playwright() as playwright,
        await playwright.chromium.launch(
            executable_path=CHROMIUM, args=[ONLY_LOOPBACK]
        ) as chromium,
    ):
        page, gateway.url = await chromium.new_page(), public

        async def visit(authorize_url):
            await page.goto(authorize_url)
            assert NAME in await page.get_by_role("heading").inner_text()
            await page.get_by_role("button", name="Allow").click()
            await page.locator("button[value=bob]").click()
            await page.get_by_text("Done").wait_for()
            return await arrived.get()

        redirect = str(site.make_url("/callback"))
        auth = SdkSignIn(f"{public}/mcp", visit, client_name=NAME, redirect_uris=[redirect])
        health = await gateway.call("confluence_health", auth=auth)
        assert health.structured_content["username"].startswith("bob")

        url = (await App.register(gateway)).authorize_url()
        async with page.expect_event("requestfailed") as blocked:
            await page.set_content(f'<iframe src="{url}"></iframe>')
        assert "BLOCKED_BY_RESPONSE" in (await blocked.value).failure

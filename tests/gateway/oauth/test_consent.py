"""Discovery, registration and the browser's part of a sign-in."""

import pytest
from yarl import URL

from tests.support import sign_in
from tests.support.access import on_data_center
from tests.support.gateway import rpc
from tests.support.sign_in import REDIRECT, App, gateway_with_sign_in

pytestmark = on_data_center


async def test_a_refusal_leads_to_the_metadata_under_the_public_address(confluence):
    public, host = "https://mcp.example.test", {"Host": "mcp.example.test"}
    async with gateway_with_sign_in(confluence, mcp_public_url=f"{public}/mcp/") as gateway:
        for path, resource in ("/mcp", "/mcp"), ("/mcp/", "/mcp"), ("/messages/", "/sse"):
            refusal = await gateway.post(rpc("ping"), path, headers=host)
            metadata = f"/.well-known/oauth-protected-resource{resource}"
            assert refusal.status == 401
            assert f'resource_metadata="{public}{metadata}"' in refusal.headers["WWW-Authenticate"]
            _, about = await gateway.probe(metadata)
            assert (about["resource"], about["authorization_servers"]) == (
                public + resource,
                [public],
            )
        _, server = await gateway.probe("/.well-known/oauth-authorization-server")
    assert (server["issuer"], server["token_endpoint"]) == (public, f"{public}/token")
    assert server["code_challenge_methods_supported"] == ["S256"]


async def test_over_https_only_this_host_can_set_the_cookies(confluence, browser):
    async with gateway_with_sign_in(
        confluence, mcp_public_url="https://mcp.example.test"
    ) as gateway:
        public = await browser.follow((await App.register(gateway)).authorize_url())
        page = await browser.open(gateway.url + public.raw_path_qs)
    cookie = page.cookies["__Host-mcp-form"]
    assert (cookie["secure"], cookie["httponly"], cookie["path"]) == (True, True, "/")


async def test_which_redirect_addresses_may_be_registered(gateway):
    good = [
        "https://chat.example.test/back?a=1",
        "http://localhost:1/",
        "http://[::1]:1/",
        "app://a/b",
    ]
    bad = [
        "http://chat.example.test/",
        "http://localhost.example.test/",
        "javascript:alert(1)",
        "data:text/html,x",
        "https://chat.example.test/#x",
        "https://chat.example.test@other.test/",
        "https://chat.example.test/" + "x" * 2000,
    ]
    errors = [
        (await App.register(gateway, redirect_uris=[uri])).registration.get("error")
        for uri in good + bad
    ]
    assert errors == [None] * len(good) + ["invalid_redirect_uri"] * len(bad)


async def test_only_the_exact_redirect_address_is_ever_redirected_to(app, browser):
    near = [f"{REDIRECT}/", f"{REDIRECT}?x=1", f"{REDIRECT}x", REDIRECT.replace(":9", ":10")]
    for changes in [*({"redirect_uri": uri} for uri in near), {"client_id": "unknown"}]:
        response = await browser.open(app.authorize_url(**changes))
        assert (response.status, response.headers.get("Location")) == (400, None)


@pytest.mark.parametrize("redirect", ["http://127.0.0.1:9", "app://a/b", f"{REDIRECT}?a=&b=%2F"])
async def test_a_code_comes_back_to_the_address_as_registered(gateway, browser, redirect):
    app = await App.register(gateway, redirect_uris=[redirect])
    callback = await browser.as_far_as_callback(app.authorize_url(redirect_uri=redirect))
    back = await browser.follow(callback)
    assert back.without_query_params("code", "state", "iss") == URL(redirect)
    assert "access_token" in await app.redeem(back.query["code"], redirect_uri=redirect)


async def test_a_bad_request_goes_back_as_an_error(gateway, app, browser):
    for changes, error in [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": ""}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"state": "x" * 3000}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.test/mcp"}, "invalid_target"),
    ]:
        back = await browser.follow(app.authorize_url(**changes))
        assert (back.query["error"], back.query["iss"]) == (error, gateway.url)


@pytest.mark.parametrize("redirect", ["https://chat.example.test/back", "app://a/b"])
async def test_an_error_leads_to_no_other_site(gateway, browser, redirect):
    app = await App.register(gateway, redirect_uris=[redirect])
    for changes, cause in [
        ({"code_challenge": None}, "code_challenge"),
        ({"response_type": "token"}, "response_type"),
        ({"resource": "https://other.test/mcp"}, f"{gateway.url}/mcp"),
        ({"client_id": "<b>"}, "&lt;b&gt;"),
    ]:
        page = await browser.open(app.authorize_url(redirect_uri=redirect, **changes))
        assert (page.status, page.content_type) == (400, "text/html")
        assert cause in await page.text()


async def test_a_loopback_address_registered_without_a_port_takes_any(gateway, browser):
    """VS Code registers so, for when its usual port is busy."""
    registered = ["http://127.0.0.1/callback", "https://chat.example.test/callback"]
    app = await App.register(gateway, redirect_uris=registered)
    assert "access_token" in await app.tokens()
    for near in [
        f"{REDIRECT}/",
        f"{REDIRECT}?x=1",
        f"{REDIRECT}#x",
        "http://localhost:9/callback",
        "http://x@127.0.0.1:9/callback",
        "https://chat.example.test:9/callback",
    ]:
        assert (await browser.open(app.authorize_url(redirect_uri=near))).status == 400


async def test_a_long_state_and_any_scope_are_taken(app, browser):
    state = "я" * 1100
    callback = await browser.as_far_as_callback(app.authorize_url(state=state, scope="other"))
    assert all(len(c.key) + len(c.value) < 4096 for c in browser.http.cookie_jar)
    assert (await browser.follow(callback)).query["state"] == state


async def test_the_page_names_the_client_as_text_and_cannot_be_framed(gateway, browser):
    redirect = "https://chat.example.test/back"
    app = await App.register(gateway, client_name="<b>Чат\u202e</b>", redirect_uris=[redirect])
    page = await browser.open(await browser.follow(app.authorize_url(redirect_uri=redirect)))
    assert "&lt;b&gt;Чат&lt;/b&gt;" in await page.text()
    assert "<strong>chat.example.test</strong>" in await page.text()
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


async def test_a_no_on_either_page_reaches_the_client(gateway, app, browser):
    page = await browser.follow(app.authorize_url())
    ours = (await browser.follow(page, await browser.consent_form(page, "deny"))).query
    theirs = await browser.sign_in(app.authorize_url(), user="")
    assert ours == theirs == {"error": "access_denied", "state": "a b&c=д", "iss": gateway.url}


async def test_consent_counts_only_from_our_page_in_the_same_browser(app, browser):
    page = await browser.follow(app.authorize_url())
    form = await browser.consent_form(page)
    assert (await browser.open(page, form, headers={"Origin": "http://127.0.0.1:9"})).status == 403
    async with sign_in.browser() as other:
        assert (await other.open(page, form)).status == 403
        assert (await other.open(page, {"decision": "allow"})).status == 403
        await other.consent_form(page)
        assert (await other.open(page, form)).status == 403


async def test_a_callback_counts_once_and_only_in_the_browser_that_agreed(app, browser):
    callback = await browser.as_far_as_callback(app.authorize_url())
    async with sign_in.browser() as other:
        await other.as_far_as_callback(app.authorize_url())
        assert (await other.open(callback)).status == 400
    assert [(await browser.open(callback)).status for _ in range(2)] == [303, 400]


async def test_a_browser_keeps_its_three_latest_sign_ins_open(app, browser):
    callbacks = [await browser.as_far_as_callback(app.authorize_url()) for _ in range(5)]
    statuses = [(await browser.open(callback)).status for callback in callbacks]
    assert sorted(statuses) == [303, 303, 303, 400, 400]
    assert statuses[-1] == 303


async def test_malformed_requests_are_refused_as_such(gateway):
    multipart = {"Content-Type": "multipart/form-data"}
    for path in "/register", "/token", "/authorize", "/oauth/consent":
        for body, headers in [
            *((body, {}) for body in (b"", b"\xff=%ff", b"[" * 9999, b"a=1&" * 9999)),
            (b"x", multipart),
            (b"x", {"Content-Type": "multipart/form-data; boundary=b"}),
        ]:
            headers = {"Content-Type": "application/x-www-form-urlencoded"} | headers
            response = await gateway.post(None, path, data=body, headers=headers)
            assert response.status in (400, 401), (path, body[:9])
        assert (await gateway.post(None, path, data=b"x" * 300_000)).status == 413

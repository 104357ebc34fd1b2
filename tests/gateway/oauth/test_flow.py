"""A whole sign-in, and the life of its tokens."""

import base64
import ssl
import time
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import trustme
from structlog.testing import capture_logs

from gateway.oauth import consent, provider, sealing
from search_service.demo.oauth import CLIENT_SECRET
from tests.support.access import demo, on_data_center
from tests.support.gateway import error_text, rpc, running_gateway, tool_call
from tests.support.processes import free_port
from tests.support.service import ALICE
from tests.support.sign_in import (
    App,
    SdkSignIn,
    bearer,
    gateway_with_sign_in,
    service_with_sign_in,
    sign_in_settings,
)

PLAN = ("read_content", {"content_id": "3017"})


async def username(client):
    return (await client.call_tool("confluence_health")).structured_content["username"]


async def status_with(gateway, headers):
    return (await gateway.post(tool_call("list_spaces"), headers=headers)).status


def move_clock(monkeypatch, seconds):
    monkeypatch.setattr(sealing, "time", SimpleNamespace(time=lambda: time.time() + seconds))


@pytest.mark.parametrize(
    ("transport", "method"),
    [("mcp", "none"), ("mcp-handshake", "client_secret_basic"), ("sse", "client_secret_post")],
)
async def test_the_sdk_signs_each_person_in_with_their_own_rights(
    gateway, browser, transport, method
):
    url = f"{gateway.url}/{transport[:3]}"
    for user, sees_the_secret in ("alice", True), ("bob", False):
        auth = SdkSignIn(
            url, partial(browser.sign_in, user=user), token_endpoint_auth_method=method
        )
        result = await gateway.call(*PLAN, transport=transport, auth=auth)
        assert ("Nightingale" in result.structured_content["markdown"]) is sees_the_secret


@pytest.mark.parametrize("transport", ["mcp", "sse"])
async def test_a_dead_token_is_refreshed_and_a_revoked_one_signs_in_again(
    confluence, gateway, browser, transport
):
    confluence.behaviour.anonymous_access = True
    auth = SdkSignIn(f"{gateway.url}/{transport}", browser.sign_in)
    async with gateway.client(transport, auth=auth) as client:
        for end_access, visits in [
            (confluence.behaviour.oauth_tokens.clear, 1),
            (partial(confluence.oauth.revoke, "bob"), 2),
        ]:
            assert (await username(client)).startswith("bob")
            end_access()
            if transport == "sse":  # Its message was accepted before Confluence was asked.
                assert "sign-in" in error_text(await client.call_tool(*PLAN))
            assert not (await client.call_tool(*PLAN)).is_error
            assert auth.visits == visits


async def test_every_step_may_reach_a_gateway_that_has_just_started(confluence, browser):
    async with service_with_sign_in(confluence) as address:
        new_gateway = partial(running_gateway, address, **sign_in_settings(free_port()))
        async with new_gateway() as gateway:
            app = await App.register(gateway)
        async with new_gateway():
            page = await browser.follow(app.authorize_url())
        async with new_gateway():
            form = await browser.consent_form(page)
        async with new_gateway():
            callback = await browser.follow(await browser.follow(page, form), {"user": "bob"})
        async with new_gateway():
            code = (await browser.follow(callback)).query["code"]
        async with new_gateway() as app.gateway:
            tokens = await app.redeem(code)
        async with new_gateway() as app.gateway:
            assert (await app.redeem(code))["error"] == "invalid_grant"
            renewed = await app.refresh(tokens)
        async with new_gateway() as app.gateway:
            assert await status_with(app.gateway, bearer(renewed)) == 200
            assert (await app.refresh(tokens))["error"] == "invalid_grant"


@on_data_center
async def test_a_code_needs_its_own_client_verifier_and_redirect(gateway):
    app = await App.register(gateway, token_endpoint_auth_method="client_secret_post")
    other = replace(await App.register(gateway), pkce=app.pkce)
    code = await app.code()
    attempts = [
        await other.redeem(code),
        await app.redeem(code, code_verifier="x" * 43),
        await app.redeem(code, redirect_uri="http://127.0.0.1:9/other"),
        await app.redeem(code, client_secret="wrong"),
    ]
    errors = ["invalid_grant", "invalid_grant", "invalid_request", "invalid_client"]
    assert [attempt["error"] for attempt in attempts] == errors
    assert (await other.refresh(await app.redeem(code)))["error"] == "invalid_grant"


@on_data_center
async def test_codes_and_tokens_expire(confluence, gateway, app, monkeypatch):
    confluence.oauth.token_seconds = 600
    tokens, code = await app.tokens(), await app.code()
    assert tokens["expires_in"] == 480
    move_clock(monkeypatch, consent.CODE_SECONDS)
    assert (await app.redeem(code))["error"] == "invalid_grant"
    assert await status_with(gateway, bearer(tokens)) == 200
    move_clock(monkeypatch, 480)
    assert await status_with(gateway, bearer(tokens)) == 401
    renewed = await app.refresh(tokens)
    move_clock(monkeypatch, 480 + provider.REFRESH_SECONDS)
    assert (await app.refresh(renewed))["error"] == "invalid_grant"


@on_data_center
async def test_nothing_but_this_servers_access_token_gets_in(confluence, gateway, app):
    tokens = await app.tokens()
    offered = [
        tokens["refresh_token"],
        await app.code(),
        app.registration["client_id"],
        *confluence.behaviour.oauth_tokens,
        ALICE.token,
    ]
    confluence.requests.clear()
    for token in offered:
        assert await status_with(gateway, {"Authorization": f"Bearer {token}"}) == 401
    assert (
        await status_with(gateway, {"X-Confluence-Authorization": f"Bearer {ALICE.token}"}) == 401
    )
    async with gateway_with_sign_in(confluence) as same_key_elsewhere:
        assert await status_with(same_key_elsewhere, bearer(tokens)) == 401
    assert not confluence.requests


@on_data_center
async def test_the_gateways_own_token_needs_credentials_beside_it(confluence):
    token = {"Authorization": "Bearer s3cret"}
    own = {"X-Confluence-Authorization": f"Bearer {ALICE.token}"}
    async with gateway_with_sign_in(confluence, mcp_auth_token="s3cret") as gateway:
        assert "X-Confluence-Authorization" in error_text(await gateway.call(*PLAN, headers=token))
        assert not (await gateway.call(*PLAN, headers=token | own)).is_error
        signed_in = bearer(await (await App.register(gateway)).tokens("bob"))
        async with gateway.client(headers=signed_in | own) as client:
            assert await username(client) == "bob"


@on_data_center
async def test_an_sse_stream_takes_messages_only_from_its_own_person_and_client(gateway, app):
    tokens = await app.tokens("bob")
    others = [await app.tokens("alice"), await (await App.register(gateway)).tokens("bob")]
    async with gateway.http.get("/sse", headers=bearer(tokens)) as stream:
        endpoint = (await stream.content.readuntil(b"\n\n")).split()[-1].decode()
        statuses = [
            (await gateway.post(rpc("ping"), endpoint, headers=bearer(each))).status
            for each in [*others, await app.refresh(tokens)]
        ]
    assert statuses == [404, 404, 202]


async def test_confluences_secrets_reach_neither_the_client_nor_the_log(confluence, app):
    with capture_logs() as logs:
        code = await app.code()
        secrets = [CLIENT_SECRET, *confluence.oauth.codes]
        tokens = await app.redeem(code)
    secrets += [*confluence.behaviour.oauth_tokens, *confluence.oauth.refresh_tokens]
    sealed = ".".join([code, tokens["access_token"], tokens["refresh_token"]])
    decoded = [base64.urlsafe_b64decode(part + "==") for part in sealed.split(".")]
    assert len(secrets) == 4
    assert not any(secret in f"{sealed}{decoded}{logs}" for secret in secrets)


async def test_a_wrong_client_secret_is_named(confluence):
    async with gateway_with_sign_in(confluence, oauth_client_secret="wrong") as gateway:
        answer = await (await App.register(gateway)).tokens()
    assert "OAUTH_CLIENT_SECRET" in answer["error_description"]


@on_data_center
async def test_an_outage_does_not_end_a_sign_in(confluence, app):
    tokens = await app.tokens()
    confluence.oauth.is_down = True
    assert (await app.refresh(tokens))["error"] == "temporarily_unavailable"
    confluence.oauth.is_down = False
    assert "access_token" in await app.refresh(tokens)


@pytest.mark.parametrize("flavour", ["datacenter", "cloud"])
async def test_the_exchange_trusts_the_ca_and_sends_sso_headers_to_the_site_alone(
    flavour, tmp_path, browser
):
    ca, server_tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    ca.issue_cert("127.0.0.1").configure_cert(server_tls)
    browser.open = partial(browser.open, ssl=ssl.create_default_context(cafile=tmp_path / "ca.pem"))
    settings = {"confluence_ca_file": tmp_path / "ca.pem", "confluence_headers": "X-Sso: s3cret"}
    async with (
        demo(flavour=flavour, ssl_context=server_tls) as site,
        service_with_sign_in(site, **settings) as address,
        running_gateway(address, **sign_in_settings(free_port())) as gateway,
    ):
        app = await App.register(gateway)
        tokens = await app.redeem((await browser.sign_in(app.authorize_url()))["code"])
    assert "access_token" in tokens
    assert ("X-Sso" in site.oauth.token_request_headers) is (flavour == "datacenter")


@on_data_center
@pytest.mark.parametrize("registered", [None, "client_secret_basic", "client_secret_post"])
async def test_a_secret_may_come_in_the_form_or_in_the_header(gateway, registered):
    app = await App.register(gateway, token_endpoint_auth_method=registered)
    client_id, secret = app.registration["client_id"], app.registration["client_secret"]

    async def refresh(tokens, secret):
        basic = base64.b64encode(f"{client_id}:{secret}".encode()).decode()
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        headers = {"Authorization": f"Basic {basic}"}
        return await (await gateway.post(None, "/token", data=form, headers=headers)).json()

    tokens = await app.tokens()
    for wrong in "", "wrong":
        assert (await refresh(tokens, wrong))["error"] == "invalid_client"
        assert (await app.refresh(tokens, client_secret=wrong))["error"] == "invalid_client"
    assert "access_token" in await refresh(tokens, secret)


@on_data_center
async def test_a_refresh_may_repeat_the_scope_that_was_first_asked_for(app):
    assert (await app.refresh(await app.tokens(), scope="read offline_access"))["scope"] == "read"


@on_data_center
async def test_no_token_is_issued_for_another_server(gateway, app):
    code, other = await app.code(), "https://other.test/mcp"
    assert (await app.redeem(code, resource=other))["error"] == "invalid_target"
    tokens = await app.redeem(code, resource=f"{gateway.url}/mcp/")
    assert (await app.refresh(tokens, resource=other))["error"] == "invalid_target"
    assert "access_token" in await app.refresh(tokens, resource=f"{gateway.url}/")

"""Who sees what, from an MCP client through to Confluence."""

import asyncio

import pytest
import trustme

from confluence_search.runtime.settings import SettingsError
from tests.support.access import authorization, on_data_center
from tests.support.gateway import HTTP_TRANSPORTS, error_text, running_gateway
from tests.support.service import ALICE, BOB, address_of_service

PLAN = ("read_content", {"content_id": "3017"})


def own(header):
    return {"X-Confluence-Authorization": header}


@pytest.mark.parametrize("transport", HTTP_TRANSPORTS)
async def test_each_caller_has_their_own_rights(confluence, transport):
    confluence.behaviour.anonymous_access = True
    async with address_of_service(confluence) as address, running_gateway(address) as gateway:

        def read(header):
            return gateway.call(*PLAN, transport=transport, headers=own(header))

        alice, bob = await asyncio.gather(
            *(read(authorization(confluence, user)) for user in (ALICE, BOB))
        )
        assert "Nightingale" in alice.structured_content["markdown"]
        assert "Nightingale" not in bob.structured_content["markdown"]
        confluence.requests.clear()
        for header in ["", "nonsense", authorization(confluence, BOB, token="wrong")]:
            assert "X-Confluence-Authorization" in error_text(await read(header))
    assert not any(request.user for request in confluence.requests)


@on_data_center
@pytest.mark.parametrize("transport", ["mcp", "sse"])
async def test_with_no_stored_credentials(confluence, transport):
    settings = {"require_caller_credentials": True, "confluence_api_token": None}
    async with (
        address_of_service(confluence, **settings) as address,
        running_gateway(address) as gateway,
    ):
        refused = await gateway.call(*PLAN, transport=transport)
        health = await gateway.call(
            "confluence_health", transport=transport, headers=own(f"Bearer {BOB.token}")
        )
        assert (await gateway.probe("/health"))[0] == 200
    assert "X-Confluence-Authorization" in error_text(refused)
    assert health.structured_content["username"] == "bob"


@on_data_center
async def test_grpc_with_tls_and_a_token(confluence, tmp_path):
    ca, ca_file, pem = trustme.CA(), tmp_path / "ca.pem", tmp_path / "server.pem"
    ca.cert_pem.write_to_path(ca_file)
    ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    tls = {"grpc_tls_cert_file": pem, "grpc_tls_key_file": pem}
    async with address_of_service(confluence, grpc_auth_token="s3cret", **tls) as address:

        async def read(**settings):
            async with running_gateway(address, **settings) as gateway:
                return await gateway.call(*PLAN)

        trusted = await read(grpc_tls_ca_file=ca_file, grpc_auth_token="s3cret")
        assert "Priorities" in trusted.structured_content["markdown"]
        assert "GRPC_AUTH_TOKEN" in error_text(await read(grpc_tls_ca_file=ca_file))
        assert "GRPC_TLS" in error_text(await read(grpc_auth_token="s3cret"))
    with pytest.raises(SettingsError, match="GRPC_TLS_KEY_FILE"):
        async with address_of_service(confluence, **tls | {"grpc_tls_key_file": ca_file}):
            pass


@on_data_center
@pytest.mark.parametrize("transport", ["mcp", "sse"])
async def test_a_gateway_that_requires_credentials_never_uses_the_services_own(
    confluence, transport
):
    async with (
        address_of_service(confluence) as address,
        running_gateway(address, require_caller_credentials=True) as gateway,
    ):
        refused = await gateway.call(*PLAN, transport=transport)
    assert "X-Confluence-Authorization" in error_text(refused)

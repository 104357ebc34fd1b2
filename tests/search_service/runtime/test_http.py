"""A company's network: its CA, client certificates and a proxy."""

import asyncio
import ssl
import sys
from contextlib import asynccontextmanager, suppress

import pytest
import trustme

from confluence_search.runtime.settings import SettingsError
from search_service.runtime.http import HttpClient
from search_service.settings import Settings
from tests.support.access import (
    HEALTH,
    SEARCH,
    basic,
    demo,
    held,
    on_data_center,
    shorten_waits,
    until,
)
from tests.support.processes import free_port
from tests.support.service import service_for, settings_for

CA = trustme.CA()


@pytest.fixture(autouse=True)
def _no_proxy_of_the_machine(monkeypatch):
    shorten_waits(monkeypatch)
    monkeypatch.setattr("urllib.request.getproxies", dict)


@pytest.fixture
def ca_file(tmp_path):
    CA.cert_pem.write_to_path(tmp_path / "ca.pem")
    return tmp_path / "ca.pem"


def tls_site(name="127.0.0.1", verify_mode=ssl.CERT_NONE):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    CA.issue_cert(name).configure_cert(context)
    CA.configure_trust(context)
    context.verify_mode = verify_mode
    return demo(ssl_context=context)


async def error_of(site, **settings):
    async with service_for(site, **settings) as stub:
        return (await stub.CheckConfluence(HEALTH)).error


@asynccontextmanager
async def proxy_to(site, refusal=b""):
    """A proxy that can reach `site` alone. Gives its address and the request heads it saw."""
    heads, port = [], int(site.url.split("/")[2].partition(":")[2])

    async def pipe(reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def serve(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        heads.append(head.decode())
        if refusal:
            writer.write(b"HTTP/1.1 %s\r\nContent-Length: 0\r\n\r\n" % refusal)
            writer.close()
            return
        from_site, to_site = await asyncio.open_connection("127.0.0.1", port)
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            to_site.write(head)
        await asyncio.gather(pipe(reader, to_site), pipe(from_site, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", heads


async def test_an_own_ca_is_trusted_once_it_is_named(ca_file):
    async with tls_site() as site:
        assert "CONFLUENCE_CA_FILE" in await error_of(site)
        assert not site.requests
        assert not await error_of(site, confluence_ca_file=ca_file)
    async with tls_site("other.example") as site:
        assert "mismatch" in await error_of(site, confluence_ca_file=ca_file)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system's store is not a file")
async def test_the_system_store_is_trusted_and_read_once(ca_file, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(ca_file))
    loads, load = [], ssl.SSLContext.set_default_verify_paths
    async with tls_site() as site, service_for(site) as stub:
        monkeypatch.setattr(
            ssl.SSLContext, "set_default_verify_paths", lambda self: loads.append(load(self))
        )
        hold, call = held(site, "/search"), stub.SearchContent(SEARCH)
        await until(lambda: site.in_flight > 1)
        hold.set()
        assert (await call).results
    assert len(loads) == 1


async def test_a_client_certificate(ca_file, tmp_path):
    pem = tmp_path / "client.pem"
    CA.issue_cert("client.example").private_key_and_cert_chain_pem.write_to_path(pem)
    async with tls_site(verify_mode=ssl.CERT_REQUIRED) as site:
        assert "CONFLUENCE_CLIENT_CERT_FILE" in await error_of(site, confluence_ca_file=ca_file)
        assert not await error_of(site, confluence_ca_file=ca_file, confluence_client_cert_file=pem)


@on_data_center
@pytest.mark.parametrize("name", ["confluence_ca_file", "confluence_client_cert_file"])
async def test_a_file_that_is_no_certificate_is_named(confluence, name):
    settings = Settings(**settings_for(confluence), **{name: __file__})
    with pytest.raises(SettingsError, match=name.upper()):
        HttpClient(settings, client_certificate=True)


async def test_https_goes_through_the_proxy_unless_excepted(ca_file):
    async with tls_site() as site, proxy_to(site) as (address, heads):
        settings = {"confluence_ca_file": ca_file, "https_proxy": f"http://me:s3cret@{address}"}
        assert not await error_of(site, **settings, no_proxy="other.example, 127.0.0.1")
        assert not heads
        assert not await error_of(site, **settings, no_proxy="other.example")
    assert heads[0].startswith("CONNECT 127.0.0.1:")
    assert f"Proxy-Authorization: {basic('me', 's3cret')}" in heads[0]
    assert "\nAuthorization" not in heads[0]
    assert "User-Agent: confluence-mcp/" in heads[0]
    assert not any("Proxy-Authorization" in request.headers for request in site.requests)


@on_data_center
async def test_plain_http_takes_its_own_proxy(confluence):
    async with proxy_to(confluence) as (address, heads):
        assert not await error_of(confluence, http_proxy=address, no_proxy="")
    assert heads[0].startswith(f"GET {confluence.url}/rest/api/user/current")


async def test_a_failing_proxy_is_named_without_its_password():
    async with tls_site() as site, proxy_to(site, b"407 Who") as (address, _):
        for place in [address, f"127.0.0.1:{free_port()}", "127.0.0.1:port"]:
            error = await error_of(site, https_proxy=f"http://me:s3cret@{place}", no_proxy="")
            assert "HTTPS_PROXY" in error
            assert "s3cret" not in error


@on_data_center
async def test_requests_name_the_program(confluence, service):
    await service.SearchContent(SEARCH)
    agents = {request.headers["User-Agent"].partition("/")[0] for request in confluence.requests}
    assert agents == {"confluence-mcp"}


async def test_requests_ca_bundle_is_trusted_and_a_stale_one_stops_nothing(ca_file):
    async with tls_site() as site:
        assert not await error_of(site, requests_ca_bundle=ca_file)
        assert "certificate" in await error_of(site, requests_ca_bundle=ca_file.with_name("gone"))

"""Each way of being kept out is named, by doctor and by a call's error alike."""

import pytest

from search_service.assembly import assembled
from search_service.demo import Fault
from search_service.doctor import diagnose
from search_service.settings import Settings
from tests.support.access import PAGE, demo, on_data_center, shorten_waits
from tests.support.processes import free_port
from tests.support.service import ALICE, failure_of, service_for, settings_for


@pytest.fixture
def doctor(capsys, monkeypatch, tmp_path):
    """Gives each check's line, by the check's name."""
    shorten_waits(monkeypatch)
    monkeypatch.chdir(tmp_path)

    async def run(site, **overrides):
        settings = Settings(**settings_for(site) | overrides)
        async with assembled(settings) as service:
            passed = await diagnose(service, settings)
        checks, access = capsys.readouterr().out.split("\n\nWho can see what\n")
        lines = {line.split()[1]: line for line in checks.splitlines()}
        assert passed == (not any(line.startswith("FAIL") for line in lines.values()))
        return lines | {line.split()[0]: line for line in access.splitlines()}

    return run


async def test_a_sound_site_passes(confluence, doctor):
    lines = await doctor(confluence, confluence_spaces="ENG")
    assert all(lines[check].startswith("ok") for check in ("Connection", "Login", "Search", "Read"))
    assert ("session cookie carries" in lines["Password"]) == (confluence.flavour == "datacenter")
    assert all(lines[check].startswith("ok") for check in ("Browse", "History", "Export"))
    assert "with their restrictions" in lines["Export"]
    assert "Only ENG" in lines["Spaces"]
    assert ("Cloud" if confluence.flavour == "cloud" else "Data Center") in lines["Login"]


ANONYMOUS = {"confluence_api_token": None, "confluence_anonymous": True}
SCOPED = {"confluence_api_token": ALICE.scoped_token}


@pytest.mark.parametrize(
    ("flavour", "behaviour", "settings", "check", "words"),
    [
        ("datacenter", {}, {"confluence_api_token": "wrong"}, "Login", "refused the credentials"),
        ("datacenter", {"basic_auth": False}, {}, "Login", "switched off"),
        ("datacenter", {}, ANONYMOUS, "Login", "does not let visitors in"),
        ("cloud", {}, ANONYMOUS, "Login", "does not let visitors in"),
        ("datacenter", {"faults": [Fault("html")]}, {}, "Connection", "login page"),
        ("datacenter", {"faults": [Fault("login_redirect")]}, {}, "Connection", "login.action"),
        ("datacenter", {"faults": [Fault("firewall")]}, {}, "Connection", "firewall"),
        (
            "datacenter",
            {"anonymous_access": True},
            {"confluence_username": "", "confluence_api_token": "expired"},
            "Login",
            "anonymous",
        ),
        ("cloud", {}, {"confluence_api_token": "wrong"}, "Login", "account's email"),
        ("cloud", {"faults": [Fault("scope", "/ex/confluence")]}, SCOPED, "Login", "scope"),
        ("cloud", {"faults": [Fault("scope", "/api/v2")]}, SCOPED, "Read", "docs/security.md"),
    ],
)
async def test_the_cause_is_named(doctor, flavour, behaviour, settings, check, words):
    async with demo(flavour=flavour) as site:
        for name, value in behaviour.items():
            setattr(site.behaviour, name, value)
        line = (await doctor(site, **settings))[check]
        assert site.failed_logins.total() <= 1
        async with service_for(site, **settings) as stub:
            _, message = await failure_of(stub.GetPageContent(PAGE))
    assert line.startswith("FAIL")
    assert words in line
    assert words in message


@on_data_center
async def test_a_captcha_is_named(confluence, service, doctor):
    confluence.failed_logins["alice"] = 3
    assert "CAPTCHA" in (await doctor(confluence))["Login"]
    assert "CAPTCHA" in (await failure_of(service.GetPageContent(PAGE)))[1]


@on_data_center
async def test_what_cannot_be_reached_is_named(confluence, doctor):
    closed = f"http://127.0.0.1:{free_port()}"
    lines = await doctor(
        confluence, confluence_base_url=closed, llm_rewrite_endpoint=closed, llm_rewrite_model="m"
    )
    assert "no connection could be made" in lines["Connection"]
    assert lines["Login"].startswith("skip")
    assert "LLM_REWRITE_ENDPOINT" in lines["LLM"]


async def test_a_mistyped_space_is_named(confluence, doctor):
    assert '"EGN"' in (await doctor(confluence, confluence_spaces="HR,EGN"))["Search"]


@on_data_center
async def test_it_says_who_can_see_what(confluence, doctor, monkeypatch):
    lines = await doctor(confluence)
    assert "on this machine may call, with no token" in lines["MCP"]
    assert "all that alice may read" in lines["Account"]
    assert "Every space" in lines["Spaces"]
    monkeypatch.setenv("MCP_HOST", "0.0.0.0")
    monkeypatch.setenv("MCP_AUTH_TOKEN", "s3cret")
    lines = await doctor(confluence, oauth_client_id="app")
    assert "can reach 0.0.0.0 may call, with MCP_AUTH_TOKEN" in lines["MCP"]
    assert "their own rights" in lines["Account"]


@on_data_center
async def test_a_site_that_ignores_sessions_is_named(confluence, doctor):
    confluence.sessions.are_honoured = False
    assert "two at a time" in (await doctor(confluence))["Password"]


async def test_a_public_wiki_is_read_with_no_account(confluence, doctor):
    confluence.behaviour.anonymous_access = True
    lines = await doctor(confluence, **ANONYMOUS)
    assert lines["Read"].startswith("ok")
    assert "anonymous visitor" in lines["Account"]
    async with service_for(confluence, **ANONYMOUS) as stub:
        assert (await failure_of(stub.GetPageContent(PAGE)))[0] == "NOT_FOUND"
    assert not any("Authorization" in request.headers for request in confluence.requests)

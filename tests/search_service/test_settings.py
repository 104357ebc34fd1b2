import os
from pathlib import Path

import pytest
import yarl
from structlog.testing import capture_logs

from confluence_search.runtime.settings import UNPARSED_MARKER, SettingsError
from confluence_search.runtime.wire import host_port
from gateway.settings import GatewaySettings
from search_service.settings import Settings

URL = "http://127.0.0.1:8090"


@pytest.fixture(autouse=True)
def _clean_slate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})


def load(**settings):
    os.environ.update({"CONFLUENCE_BASE_URL": URL, "CONFLUENCE_API_TOKEN": "s3cret", **settings})
    return Settings.load()


@pytest.fixture(params=["file", "compose"])
def load_line(request):
    """Loads one line of .env, read from the file or handed over raw as compose.yaml does."""

    def from_line(line):
        os.environ["CONFLUENCE_BASE_URL"] = URL
        if request.param == "file":
            Path(".env").write_text(f"# A comment = here\n\n{line}\n", encoding="utf-8")
        else:
            name, _, value = line.partition("=")
            os.environ.update({UNPARSED_MARKER: "1", name: value})
        return Settings.load()

    return from_line


@pytest.mark.parametrize(
    ("written", "password"),
    [
        *[(same, same) for same in ["pa$$w${HOME}d", "pa#ss", "#pass", "a=b==", "it's", "a b"]],
        *[(same, same) for same in [r"a\nb\\c", "café", 'a"b"']],
        ("'pass #word'", "pass #word"),
        ('"pa$s #word" # mine', "pa$s #word"),
        (r'"new\tab"', r"new\tab"),
        ("'ends\\'", "ends\\"),
        ("' padded '", " padded "),
        (" pass \r", "pass"),
    ],
)
def test_a_password_reads_whole(load_line, written, password):
    settings = load_line(f"CONFLUENCE_API_TOKEN={written}")
    assert settings.confluence_api_token.get_secret_value() == password


@pytest.mark.parametrize(
    "written",
    ["s3c #ret", "s3c # ret", " #s3cret", '"s3c"#ret', r"'s3c\\ret'", "'s3c\nret'"],
)
@pytest.mark.parametrize("name", ["CONFLUENCE_API_TOKEN", "GRPC_AUTH_TOKEN"])
def test_a_secret_that_would_be_cut_or_changed_is_refused(load_line, name, written):
    with pytest.raises(SettingsError, match=f"^{name} would not be read as written") as refusal:
        load_line(f"{name}={written}")
    assert "s3c" not in str(refusal.value)


@pytest.mark.parametrize("written", ["'s3cret", '"s3c"ret'])
def test_a_stray_quote_is_refused(load_line, written):
    with pytest.raises(SettingsError, match="check its quotes"):
        load_line(f"CONFLUENCE_API_TOKEN={written}")


def test_a_file_as_windows_saves_it():
    lines = [
        f"CONFLUENCE_BASE_URL = {URL}/  # ours",
        "export confluence_api_token=pass",
        "GRPC_AUTH_TOKEN=  # none yet",
        'CONFLUENCE_SPACES="ENG, HR,"',
    ]
    Path(".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    settings = Settings.load()
    assert settings.confluence_base_url == URL
    assert settings.confluence_api_token.get_secret_value() == "pass"
    assert settings.grpc_auth_token is None
    assert settings.confluence_spaces == ("ENG", "HR")
    Path(".env").write_bytes("\r\n".join(lines).encode("utf-16"))
    with pytest.raises(SettingsError, match="UTF-8"):
        Settings.load()


def test_the_environment_wins_and_is_taken_literally():
    Path(".env").write_text("CONFLUENCE_API_TOKEN=old\nGRPC_PORT=1\n")
    settings = load(CONFLUENCE_API_TOKEN="'pass #word'\n")
    assert settings.confluence_api_token.get_secret_value() == "'pass #word'"
    assert settings.grpc_port == 1


BAD_URLS = ["", "wiki.example", "ftp://wiki", "http://", "http://a b", "http://a..b", "http://a:x"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("CONFLUENCE_BASE_URL", url) for url in [*BAD_URLS, "http://me:s3cret@wiki"]],
        ("CONFLUENCE_API_TOKEN", ""),
        ("CONFLUENCE_ANONYMOUS", "true"),
        ("CONFLUENCE_USERNAME", "CORP\anna"),
        *[("CONFLUENCE_HEADERS", bad) for bad in ["s3cret", "{s3cret", "Authorization: s3cret"]],
        ("CONFLUENCE_SPACES", ","),
        ("CONFLUENCE_SPACES", "ENG;HR"),
        ("CONFLUENCE_TIMEOUT", "nan"),
        ("CONFLUENCE_MAX_CONCURRENCY", "0"),
        ("CONFLUENCE_CA_FILE", "missing.pem"),
        ("GRPC_PORT", "70000"),
        ("GRPC_AUTH_TOKEN", "s3cret word"),
        ("GRPC_TLS_CERT_FILE", __file__),
        ("LLM_REWRITE_ENDPOINT", URL),
        ("LOG_LEVEL", "loud"),
        ("PRIVATE_NETWORK", "perhaps"),
        ("SCORE_MERGE_MAX_VARIANTS", "many"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(name, value):
    with pytest.raises(SettingsError, match=rf"\A.*{name}.*\Z") as refusal:
        load(**{name: value})
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value", "held"),
    [
        ("CONFLUENCE_TIMEOUT", "1", 5),
        ("SCORE_MERGE_MAX_VARIANTS", "1", 4),
        ("SCORE_MERGE_MAX_VARIANTS", "99", 24),
    ],
)
def test_a_value_out_of_range_is_clamped_and_logged(name, value, held):
    with capture_logs() as logs:
        assert getattr(load(**{name: value}), name.lower()) == held
    assert [(line["setting"], line["using"]) for line in logs] == [(name, held)]


@pytest.mark.parametrize(
    ("exposure", "named"),
    [
        ({"GRPC_HOST": "0.0.0.0"}, "GRPC_HOST"),
        ({"GRPC_HOST": "wiki-mcp"}, "GRPC_HOST"),
        ({"CONTAINER_PUBLISHED_ON": "0.0.0.0"}, "PUBLISH_ADDRESS"),
    ],
)
@pytest.mark.parametrize(
    "remedy",
    [
        {"GRPC_AUTH_TOKEN": "abc"},
        {"PRIVATE_NETWORK": "true"},
        {"REQUIRE_CALLER_CREDENTIALS": "true"},
        {"CONTAINER_PUBLISHED_ON": "127.0.0.1"},
    ],
)
def test_an_open_listener_is_refused_until_it_is_guarded(exposure, named, remedy):
    with pytest.raises(SettingsError, match=f"^{named}=.*GRPC_AUTH_TOKEN"):
        load(**exposure).refuse_open_listener("GRPC_HOST", "GRPC_AUTH_TOKEN")
    load(**remedy).refuse_open_listener("GRPC_HOST", "GRPC_AUTH_TOKEN")


@pytest.mark.parametrize("host", ["::1", "[::1]"])
def test_an_ipv6_host_may_have_brackets(host):
    assert host_port(load(GRPC_HOST=host).grpc_host, 1) == "[::1]:1"


NEAR_MISSES = {
    "CONFLUENCE_SPACES": """ALLOW_SPACES ALLOWED_SPACE_KEY ALLOWED_CONFLUENCE_SPACES ONLY_SPACES
        CONFLUENCE_SPACE CONFLUENCE_SPACES_FILTER CONFLUENCE_SPACE_KEYS
        CONFLUENCE_ALLOWED_SPACES CONFLUNCE_SPACES CONFLUENCE_SAPCES CONFLUENCE-SPACES
        CONFLUENCE_MCP_SPACES CONFLUENCESPACES ALLOWED_SPACES SPACES_CONFLUENCE""",
    "REQUIRE_CALLER_CREDENTIALS": """REQUIRE_CALLER_CREDENTIAL REQUIRE_CALLER_CREDS
        REQUIRED_CALLER_CREDENTIALS MCP_REQUIRE_CALLER_CREDENTIALS REQUIRE_CREDENTIALS""",
    "MCP_AUTH_TOKEN": "MCP_TOKEN MPC_AUTH_TOKEN MCP_API_KEY MCP_AUTH_TOKEN_FILE MCP_AUTH_TOKNE",
    "GRPC_AUTH_TOKEN": "GRPC_TOKEN GPRC_AUTH_TOKEN",
    "MCP_ALLOWED_HOSTS": "MCP_ALLOWED_HOST",
    "GRPC_TLS": "GRPC_SSL GRPC_TLS_ENABLED",
    "OAUTH_CLIENT_ID": "ATLASSIAN_OAUTH_CLIENT_ID OAUTH_CLIENTID CONFLUENCE_OAUTH_CLIENT_ID",
}


@pytest.mark.parametrize("kind", [Settings, GatewaySettings])
@pytest.mark.parametrize("meant", NEAR_MISSES)
def test_a_near_miss_of_a_safety_setting_stops_start_up(kind, meant):
    for name in NEAR_MISSES[meant].split():
        Path(".env").write_text(f"{name}=s3cret\n{meant}=\n")
        with pytest.raises(SettingsError, match=rf"^{name} in \.env .* to {meant},"):
            kind.load()
        Path(".env").unlink()
        os.environ[name] = "s3cret"
        with pytest.raises(SettingsError, match=f"^{name} in the environment .* to {meant},"):
            kind.load()
        os.environ.clear()


def test_a_near_miss_passes_beside_the_real_name_or_with_no_value():
    Path(".env").write_text("CONFLUENCE_SPACES=HR\n")
    assert load(CONFLUENCE_SPACES_FILTER="ENG", MCP_TOKEN="").confluence_spaces == ("HR",)


def test_an_empty_variable_does_not_lift_the_allowlist():
    Path(".env").write_text("CONFLUENCE_SPACES=HR\n")
    with pytest.raises(SettingsError, match=r"CONFLUENCE_SPACES is set in \.env, but"):
        load(CONFLUENCE_SPACES="")


def test_other_programs_variables_stop_nothing(caplog):
    ordinary = """CONFLUENCE_PAGES AUTH0_CLIENT_ID REQUIRE_AUTH
        CONFLUENCE_SERVICE_HOST CONFLUENCE_MCP_PORT CONFLUENCE_PORT_8090_TCP_ADDR
        CONFLUENCE_SPACES_SERVICE_HOST MCP_AUTH_PORT GRPC_TLS_SERVICE_PORT_HTTP CONFLUENCE_HOME
        CONFLUENCE_NAMESPACE CONFLUENCE_WORKSPACE GCP_AUTH_TOKEN NPM_AUTH_TOKEN AUTH_TOKEN SPACES
        AUTH0_CLIENT_ID AUTH_CLIENT_ID PUBLIC_URL APP_PUBLIC_URL ALLOWED_HOSTS GRPC_TRACE
        GRPC_VERBOSITY GRPC_SSL_CIPHER_SUITES MCP_TIMEOUT MCP_TOOL_TIMEOUT CODESPACES"""
    assert load(**dict.fromkeys(ordinary.split(), "1")).confluence_spaces == ()
    assert not caplog.messages


def test_an_unknown_name_in_the_file_gets_a_warning(caplog):
    Path(".env").write_text(
        "CONFLUENCE_TIMOUT=9\nCONFLUENCE_URL=x\nMCP_PORT=1\nczNjcmV0czNjcmV0czNj=="
    )
    load()
    assert [message.partition(" in .env")[0] for message in caplog.messages] == [
        "CONFLUENCE_TIMOUT",
        "CONFLUENCE_URL",
        "A name",
    ]
    assert "Did you mean CONFLUENCE_BASE_URL?" in caplog.text


@pytest.mark.parametrize("written", [r"CORP\anna", r'"CORP\anna"', r"'CORP\anna'", r'"CORP\\anna"'])
def test_a_domain_login_keeps_its_backslash(load_line, written):
    os.environ["CONFLUENCE_API_TOKEN"] = "s3cret"
    assert load_line(f"CONFLUENCE_USERNAME={written}").confluence_username == r"CORP\anna"


def test_an_open_quote_swallows_no_setting():
    Path(".env").write_text('\nCONFLUENCE_USERNAME="anna\nCONFLUENCE_SPACES=ENG\nNO_PROXY=a"\n')
    with pytest.raises(SettingsError, match=r"line 2 .* quotes"):
        load()


@pytest.mark.parametrize(
    "written",
    [
        "x-id: a=1, b, X-Key: s3c:ret",
        "X-Id=a=1, b,X-Key=s3c:ret,",
        '{"X-Id": "a=1, b", "X-Key": "s3c:ret"}',
    ],
)
def test_headers_are_secrets_for_the_site_alone(written):
    settings = load(CONFLUENCE_HEADERS=written)
    assert settings.headers_for(yarl.URL(f"{URL}/rest")) == {"X-Id": "a=1, b", "X-Key": "s3c:ret"}
    assert not settings.headers_for(yarl.URL("http://127.0.0.1:8091/rest"))
    assert "s3c:" not in repr(settings)

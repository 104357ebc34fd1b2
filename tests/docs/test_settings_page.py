import re

import pytest

from confluence_search.runtime.setting_names import KNOWN
from gateway.settings import GatewaySettings
from search_service.settings import Settings
from tests.docs.pages import DOCS, ROOT


def as_written(field):
    if field.is_required():
        return "required"
    return "" if field.default in (None, ()) else str(field.default).lower()


def found(pattern, path):
    return dict(re.findall(pattern, path.read_text(encoding="utf-8"), re.MULTILINE))


@pytest.fixture
def defaults():
    of_compose = found(r"\$\{(\w+):-([^$}]*)", ROOT / "compose.yaml")
    fields = Settings.model_fields | GatewaySettings.model_fields
    of_code = {name.upper(): as_written(field) for name, field in fields.items()}
    assert of_compose["MCP_PORT"] == of_code["MCP_PORT"]
    return of_compose | of_code


def test_page_lists_every_setting_with_its_default(defaults):
    assert found(r"^\| `(\w+)` \| `?(.*?)`? ?\| .+ \|$", DOCS / "settings.md") == defaults


def test_each_process_knows_every_name(defaults):
    assert defaults.keys() == KNOWN


def test_env_example_shows_real_settings_with_their_defaults(defaults):
    example = found(r"^#?(\w+)='?(.*?)'?$", ROOT / ".env.example")
    assert list(example)[:3] == [
        "CONFLUENCE_BASE_URL",
        "CONFLUENCE_USERNAME",
        "CONFLUENCE_API_TOKEN",
    ]
    assert example == {name: defaults[name].replace("required", "") for name in example}

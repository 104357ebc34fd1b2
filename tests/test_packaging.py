import re
import tomllib

from tests.docs.pages import ROOT


def test_every_dependency_has_an_upper_bound():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    assert [wanted for group in groups for wanted in group if not re.search("<|==", wanted)] == []

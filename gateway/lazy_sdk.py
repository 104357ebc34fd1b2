"""Keeps the parts of the MCP SDK that the gateway never uses from being imported.

Importing any module of the SDK runs these two packages' `__init__`, which load its client and its
high-level server: about 15 MB and a quarter of a second. Here each runs only when one of its own
names is first asked for, so the gateway imports from the submodules.
"""

import importlib.util
import sys

from pydantic import BaseModel

_PACKAGES = ("mcp", "mcp.server")


def defer_sdk_packages() -> None:
    # The SDK has hundreds of message types. Only those that are used get a validator: 5 MB less.
    BaseModel.model_config["defer_build"] = True
    for name in _PACKAGES:
        if name not in sys.modules:
            _defer(name)


def _defer(name: str) -> None:
    # Not importlib's LazyLoader: importing a submodule would already trigger it.
    spec = importlib.util.find_spec(name)
    assert spec
    assert spec.loader
    package, run = importlib.util.module_from_spec(spec), spec.loader.exec_module

    def load(attribute: str) -> object:
        del vars(package)["__getattr__"]
        run(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load
    sys.modules[name] = package
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)

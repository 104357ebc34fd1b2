"""Holds a request to Atlassian's own descriptions of its APIs."""

import json
import re
from functools import cache

import yaml

from tests.support.outside import SHARED

FOLDER = SHARED / "openapi"
_FILES = {"datacenter": "dc-10.0.3.json", "cloud-v1": "cloud-v1.yaml", "cloud-v2": "cloud-v2.json"}
_API_PATH = re.compile(r"(/rest/.*)|/api/v2(/.*)")
# What we send although it is not described: (API, path pattern, parameter or None for the route).
EXCEPTIONS = {
    ("datacenter", r"/rest/experimental/content/\d+/version", None): (
        "The description has no list of versions. The client does without where this is missing."
    ),
}


def faults(flavour, method, path, query):
    """Every way in which the request departs from the description. `query` is a list of pairs."""
    if not (found := _API_PATH.search(path)):
        return []  # a download, or the address of a Cloud site's id
    api = flavour if flavour == "datacenter" else "cloud-v2" if found[2] else "cloud-v1"
    path = found[1] or found[2]

    def is_excused(name):
        return any(
            (api, name) == (one_api, one_name) and re.fullmatch(pattern, path)
            for one_api, pattern, one_name in EXCEPTIONS
        )

    if is_excused(None):
        return []
    route = next((one for one in _routes(api) if one[0].fullmatch(path)), None)
    if route is None or method != "GET":
        return [f"{api} has no {method} {path}"]
    _, operation, parameters = route
    wrong = ["is deprecated"] if operation.get("deprecated") else []
    sent = dict(query)
    wrong += [
        f"needs {n}" for n, one in parameters.items() if one.get("required") and n not in sent
    ]
    for name, value in query:
        if is_excused(name):
            continue
        if name not in parameters:
            wrong.append(f"takes no {name}")
        elif not _fits(value, parameters[name].get("schema", {})):
            wrong.append(f"takes no {name}={value[:50]}")
    return [f"{api} {path} {fault}" for fault in wrong]


def _fits(value, schema):
    if schema.get("type") == "array":
        items = value.split(",")
        return len(items) <= schema.get("maxItems", len(items)) and all(
            _fits(item, schema.get("items", {})) for item in items
        )
    if schema.get("type") == "integer":
        return value.isdecimal() and (
            schema.get("minimum", 0) <= int(value) <= schema.get("maximum", 2**63)
        )
    return value in (
        ["true", "false"] if schema.get("type") == "boolean" else schema.get("enum", [value])
    )


@cache
def _routes(api):
    """Each GET route's pattern, operation and query parameters. The most literal come first."""
    data = (FOLDER / _FILES[api]).read_bytes()
    spec = yaml.load(data, yaml.CSafeLoader) if _FILES[api].endswith(".yaml") else json.loads(data)

    def resolved(node):
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            _, *steps = node["$ref"].split("/")
            node = spec
            for step in steps:
                node = node[step]
        return {key: resolved(value) for key, value in node.items()}

    routes = []
    for path, item in sorted(spec["paths"].items(), key=lambda pair: pair[0].count("{")):
        if operation := item.get("get"):
            listed = map(resolved, operation.get("parameters", []))
            parameters = {one["name"]: one for one in listed if one["in"] == "query"}
            routes.append((re.compile(re.sub(r"{[^}]+}", "[^/]+", path)), operation, parameters))
    return routes

"""The names of all settings, and what a name that is none of them was meant to be.

Both processes read one `.env`, so each must know the other's names too.
"""

import re
from collections.abc import Collection, Iterable

KNOWN = frozenset(
    """
    CONFLUENCE_BASE_URL CONFLUENCE_USERNAME CONFLUENCE_API_TOKEN CONFLUENCE_ANONYMOUS
    CONFLUENCE_HEADERS CONFLUENCE_SPACES CONFLUENCE_TIMEOUT CONFLUENCE_MAX_CONCURRENCY
    CONFLUENCE_CA_FILE REQUESTS_CA_BUNDLE CONFLUENCE_CLIENT_CERT_FILE CONFLUENCE_CLIENT_KEY_FILE
    ATLASSIAN_API_URL ATLASSIAN_AUTH_URL HTTPS_PROXY HTTP_PROXY NO_PROXY
    SCORE_MERGE_MAX_VARIANTS GLOSSARY_FILE PAGE_CACHE_MB
    LLM_REWRITE_ENDPOINT LLM_REWRITE_MODEL LLM_REWRITE_API_KEY LLM_REWRITE_TIMEOUT
    RERANK_MODEL RERANK_ENDPOINT RERANK_API_KEY RERANK_TIMEOUT
    MCP_HOST MCP_PORT MCP_AUTH_TOKEN MCP_ALLOWED_HOSTS MCP_ALLOWED_ORIGINS MCP_CALL_TIMEOUT
    MCP_MAX_CALLS MCP_MAX_STREAMS SEARCH_SERVICE_ADDRESS
    MCP_PUBLIC_URL OAUTH_CLIENT_ID OAUTH_CLIENT_SECRET OAUTH_ENCRYPTION_KEY
    GRPC_TLS GRPC_TLS_CA_FILE GRPC_TLS_SERVER_NAME GRPC_TLS_CERT_FILE GRPC_TLS_KEY_FILE
    GRPC_HOST GRPC_PORT GRPC_AUTH_TOKEN MAX_CALLS METRICS_PORT
    REQUIRE_CALLER_CREDENTIALS PRIVATE_NETWORK LOG_LEVEL LOG_QUERIES CONTAINER_PUBLISHED_ON
    PUBLISH_ADDRESS GRPC_PUBLISHED_PORTS BUILD_INDEX_URL BUILD_PYTHON_IMAGE BUILD_EXTRA
    """.split()  # noqa: SIM905
)

# The settings that decide who sees what, each with a pattern for other ways to put it. The names
# with SPACES_FILTER and ATLASSIAN_OAUTH are mcp-atlassian's.
_SAFETY = {
    "CONFLUENCE_SPACES": r"CONFLUENCE_(\w+_)?SPACE\w*"
    r"|(ALLOW(ED)?|ONLY|INCLUDED?)_(CONFLUENCE_)?SPACES?(_KEYS?)?"
    r"|SPACES?_(FILTER|(ALLOW|WHITE)_?LIST)|CONFLUENCE_(ALLOW|WHITE)_?LIST|SPACES?_CONFLUENCE",
    "CONFLUENCE_ANONYMOUS": r"CONFLUENCE_(\w+_)?ANON\w*",
    "REQUIRE_CALLER_CREDENTIALS": r"REQUIRES?_(CALLERS?\w*|((USER|CLIENT)_)?CRED\w+)"
    r"|CALLER_CRED\w+",
    "MCP_AUTH_TOKEN": r"MCP_((AUTH\w*|ACCESS|API|BEARER)_)?(TOKEN|KEY|SECRET|PASSWORD)|MCP_AUTH",
    "GRPC_AUTH_TOKEN": r"GRPC_((AUTH\w*|ACCESS|API|BEARER)_)?(TOKEN|SECRET)|GRPC_AUTH",
    "MCP_ALLOWED_HOSTS": r"MCP_ALLOW_HOSTS?",
    "MCP_ALLOWED_ORIGINS": r"MCP_ALLOW_ORIGINS?",
    "GRPC_TLS": r"GRPC_(USE_|ENABLE_)?(TLS|SSL)(_ENABLED?)?",
    "GRPC_TLS_CA_FILE": r"GRPC_(TLS_|SSL_)?CA(_CERT)?(_FILE|_PATH)?",
    "GRPC_TLS_CERT_FILE": r"GRPC_(TLS_|SSL_)?CERT(IFICATE)?(_FILE|_PATH)?",
    "GRPC_TLS_KEY_FILE": r"GRPC_(TLS_|SSL_)?KEY(_FILE|_PATH)?",
    "MCP_PUBLIC_URL": r"MCP_PUBLIC_(BASE_URL|ADDRESS)",
    "OAUTH_CLIENT_ID": r"ATLASSIAN_OAUTH_CLIENT_ID",
    "OAUTH_CLIENT_SECRET": r"ATLASSIAN_OAUTH_CLIENT_SECRET",
    "OAUTH_ENCRYPTION_KEY": r"OAUTH_ENCRYPT_KEY",
}
# In the environment these belong to other programs. In our own `.env` they can only mean ours.
_SAFETY_IN_FILE = {
    "CONFLUENCE_SPACES": r"SPACES?(_KEYS?)?",
    "MCP_AUTH_TOKEN": r"(AUTH|BEARER|SERVER)_TOKEN",
    "REQUIRE_CALLER_CREDENTIALS": r"REQUIRE_(AUTH\w*|LOGIN)",
}
_OF_MCP_ATLASSIAN = {
    "CONFLUENCE_URL": "CONFLUENCE_BASE_URL",
    "CONFLUENCE_PERSONAL_TOKEN": "CONFLUENCE_API_TOKEN",
    "CONFLUENCE_CUSTOM_HEADERS": "CONFLUENCE_HEADERS",
    "CONFLUENCE_CLIENT_CERT": "CONFLUENCE_CLIENT_CERT_FILE",
    "CONFLUENCE_CLIENT_KEY": "CONFLUENCE_CLIENT_KEY_FILE",
}
# What Kubernetes sets for each Service of the namespace, whatever it is called. Then other
# programs' names that are a typo or two from one of ours.
_OF_OTHERS = re.compile(r"\w+_(SERVICE_(HOST|PORT\w*)|PORT(_\d+_\w+)?)|AUTH0_\w+|CONFLUENCE_PAGES?")


class SettingsError(Exception):
    """One line that names the setting, and never its value."""


def refuse_near_misses(in_file: Collection[str], in_environment: Collection[str]) -> None:
    """Takes the names that have a value. A misspelt safety setting would leave the wiki open."""
    for names, place in (in_file, ".env"), (in_environment, "the environment"):
        for name in names:
            meant = None if name in KNOWN else _safety_setting_like(name, names is in_file)
            if meant and meant not in in_file and meant not in in_environment:
                raise SettingsError(
                    f"{name} in {place} is not a setting, and would protect nothing: rename it"
                    f" to {meant}, or remove it"
                )


def unknown_name_warning(name: str) -> str:
    meant = _OF_MCP_ATLASSIAN.get(name) or _closest(name, KNOWN)
    # A secret that ends in `=`, pasted on a line of its own, parses as a name.
    is_name = meant or re.fullmatch(r"[A-Z]{1,16}|[A-Z0-9]{1,16}(_[A-Z0-9]{1,16})+", name)
    warning = f"{name if is_name else 'A name'} in .env is not a setting, and is ignored."
    return f"{warning} Did you mean {meant}?" if meant else warning


def _safety_setting_like(written: str, is_in_file: bool) -> str | None:
    name = re.sub(r"[\W_]+", "_", written.upper()).strip("_")
    if _OF_OTHERS.fullmatch(name):
        return None
    patterns = [*_SAFETY.items(), *(_SAFETY_IN_FILE.items() if is_in_file else ())]
    # People put the product's name in front, and Docker's convention for secrets adds _FILE.
    prefixes = ("", "CONFLUENCE_", "MCP_", "CONFLUENCE_MCP_")
    for form in dict.fromkeys(name.removeprefix(prefix) for prefix in prefixes):
        for setting, pattern in patterns:
            if re.fullmatch(rf"{pattern}|{setting}(_FILE)?", form):
                return setting
        like = _closest(form, (s for s in _SAFETY if is_in_file or _starts_alike(form, s)))
        if like:
            return like
    return None


def _starts_alike(name: str, setting: str) -> bool:
    """GCP_AUTH_TOKEN is one letter from MCP_AUTH_TOKEN, but another program's. MPC_ is a typo."""
    first = setting.partition("_")[0]
    other_letters = set(first) ^ set(name[: len(first)])
    return len(other_letters) <= (3 if len(first) > len("OAUTH") else 0)


def _closest(name: str, settings: Iterable[str]) -> str | None:
    """The setting within two typos of the name, or one if it is short, or with the same words."""

    def typos(setting: str) -> int:
        # Imported here: with sound settings, start-up has no other use for its 4 MB.
        from rapidfuzz.distance import DamerauLevenshtein

        if sorted(name.split("_")) == sorted(setting.split("_")):
            return 0
        return DamerauLevenshtein.distance(name.replace("_", ""), setting.replace("_", ""))

    # A typo changes at most two of the letters that are used, which rules most names out.
    near = (setting for setting in settings if len((set(name) ^ set(setting)) - {"_"}) <= 4)
    best = min(sorted(near), key=typos, default=None)
    return best if best and typos(best) <= (2 if len(best) > 12 else 1) else None

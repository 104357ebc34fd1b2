import base64
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.oauth.records import Access, Refresh
from gateway.oauth.sealing import Sealer

SEALER = Sealer("key", "https://a.test")
RECORD = Access("client", "person", "token")
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["dir", "A256GCM", "DEF", "none", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=3,
)
HEADER_NAMES = st.sampled_from(["alg", "enc", "zip", "crit", "kid", "jwk", "epk"])
quick = settings(derandomize=True, deadline=None)


@quick
@given(st.text(), st.text())
def test_a_record_opens_only_with_its_key_server_and_type(person, token):
    record = Access("client", person, token)
    sealed = SEALER.seal(record, 60)
    assert Sealer("key", "https://a.test").open(sealed, Access) == record
    assert Sealer("other", "https://a.test").open(sealed, Access) is None
    assert Sealer("key", "https://b.test").open(sealed, Access) is None
    assert SEALER.open(sealed, Refresh) is None


@quick
@given(st.integers(0, 4), st.text(st.characters(), min_size=1))
def test_an_altered_token_does_not_open(index, text):
    parts = SEALER.seal(RECORD).split(".")
    parts[index] = text + "A"
    assert SEALER.open(".".join(parts), Access) is None


@quick
@given(JSON | st.dictionaries(HEADER_NAMES, JSON).map({"alg": "dir", "enc": "A256GCM"}.__or__))
def test_no_other_header_opens_or_crashes(header):
    encoded = base64.urlsafe_b64encode(json.dumps(header).encode()).decode().rstrip("=")
    assert SEALER.open(f"{encoded}.{SEALER.seal(RECORD).partition('.')[2]}", Access) is None

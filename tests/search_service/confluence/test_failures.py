import time
from email.utils import formatdate

import pytest

from search_service import errors
from search_service.confluence.failures import Transient, failure_of
from search_service.runtime.http import Reply

JSON, HTML = {"Content-Type": "application/json"}, {"Content-Type": "text/html"}
DENIED = {"X-Seraph-LoginReason": "AUTHENTICATION_DENIED"}


@pytest.mark.parametrize(
    ("status", "headers", "body", "kind", "words"),
    [
        (401, HTML, "<p>no</p>", errors.CredentialsRefused, "ADVICE"),
        (401, DENIED, "", errors.CredentialsRefused, "CAPTCHA"),
        (403, DENIED | HTML, "", errors.CredentialsRefused, "CAPTCHA"),
        (403, JSON, '{"message":"caller cannot access Confluence"}', errors.CredentialsRefused, ""),
        (403, JSON, '{"message": "Not permitted to view"}', errors.Forbidden, "to view"),
        (403, HTML, "blocked", errors.NotConfluence, "firewall"),
        (407, HTML, "", errors.NotConfluence, "HTTPS_PROXY"),
        (200, HTML, "<form>", errors.NotConfluence, "login page"),
        (404, JSON, '{"errors": [{"title": null}]}', errors.NotFound, "may not see"),
        (400, JSON, '{"message": "a.BadException: No field"}', errors.InvalidArgument, ": No fi"),
        (400, JSON, '{"data": {"authorized": false}}', errors.InvalidArgument, "400"),
        pytest.param(400, JSON, '{"a":' + "[" * 10**5, errors.InvalidArgument, "400", id="deep"),
        (502, HTML, "", Transient, "502"),
        (302, {"Location": "http://[broken"}, "", errors.NotConfluence, "malformed"),
    ],
)
def test_a_reply_is_named_for_what_it_is(status, headers, body, kind, words):
    failure = failure_of(Reply(status, headers, body.encode()), "ADVICE")
    assert type(failure) is kind
    assert words in str(failure)


def test_a_redirect_is_quoted_without_its_secrets():
    location = "https://me:secret@sso.example/login;jsessionid=secret?ticket=secret#secret"
    message = str(failure_of(Reply(302, {"Location": location}, b""), ""))
    assert "https://sso.example/login." in message
    assert "secret" not in message


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("1.5", 1.5), ("0", 0), ("-3", 0), ("", 0), ("soon", 0), ("9" * 400, 0)],
    ids=lambda value: str(value)[:8],
)
def test_retry_after_in_seconds(header, seconds):
    assert failure_of(Reply(429, {"Retry-After": header}, b""), "").retry_after == seconds


def test_retry_after_as_a_date():
    header = formatdate(time.time() + 3600, usegmt=True)
    wait = failure_of(Reply(503, {"Retry-After": header}, b""), "").retry_after
    assert wait == pytest.approx(3600, abs=120)


@pytest.mark.parametrize(
    "words", ["Basic Authentication has been disabled", "Basic auth is not allowed for this user"]
)
def test_an_app_that_switches_basic_off_is_not_taken_for_a_firewall(words):
    page = f"<html><h1>HTTP Status 403</h1><p><b>Message</b> {words}.</p></html>".encode()
    failure = failure_of(Reply(403, {"Content-Type": "text/html"}, page), "")
    assert "use a personal access token" in str(failure)

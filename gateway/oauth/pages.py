"""What a person's browser is sent during a sign-in."""

from html import escape
from urllib.parse import urlsplit

from aiohttp import web

from confluence_search.runtime.settings import is_loopback
from gateway.oauth.records import Application

_HEADERS = {
    "Cache-Control": "no-store",
    # No form-action: Chrome would apply it to the redirects that follow the form as well.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, a browser would send our own form with `Origin: null`.
    "Referrer-Policy": "same-origin",
}
_MAX_DETAIL_CHARS = 300
_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 32em; margin: 12vh auto; padding: 0 1em;
       overflow-wrap: anywhere }
h1 { font-size: 1.4em; line-height: 1.3 }
code { font-size: .85em; opacity: .75 }
button { font: inherit; padding: .5em 1.6em; margin: .5em .5em 0 0; cursor: pointer;
         border: 1px solid #888; border-radius: 6px }
button[value=allow] { background: #0c66e4; border-color: #0c66e4; color: #fff }
"""


def consent(application: Application, form_token: str) -> web.Response:
    name = escape(application.client_name or "an application with no name")
    body = f"""
<h1>Let “<bdi>{name}</bdi>” read Confluence as you?</h1>
<p>It will be able to search and read everything that you can. It cannot change anything.</p>
<p>Access goes to <strong>{escape(_recipient(application.redirect_uri))}</strong>:<br>
<code>{escape(application.redirect_uri)}</code></p>
<p>The application chose its own name, and nobody has checked it. Allow it only if you have just
started this sign-in yourself, and you know where the access goes.</p>
<form method="post">
<input type="hidden" name="form_token" value="{escape(form_token)}">
<button name="decision" value="deny">Deny</button>
<button name="decision" value="allow">Allow</button>
</form>"""
    return web.Response(text=_page(body), content_type="text/html", headers=_HEADERS)


def problem(kind: type[web.HTTPError], message: str, detail: str = "") -> web.HTTPError:
    body = f"""
<h1>The sign-in did not work</h1>
<p>{escape(message)}</p>
<code>{escape(detail[:_MAX_DETAIL_CHARS])}</code>"""
    return kind(text=_page(body), content_type="text/html", headers=_HEADERS)


def redirect(url: str) -> web.Response:
    return web.Response(status=303, headers={**_HEADERS, "Location": url})


def _recipient(redirect_uri: str) -> str:
    parts = urlsplit(redirect_uri)
    if parts.scheme not in ("http", "https"):
        return f"the program that opens {parts.scheme}: links"
    host = parts.hostname or ""
    return "a program on this computer" if is_loopback(host) else host


def _page(body: str) -> str:
    return (
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Sign in to Confluence</title><style>{_STYLE}</style>{body}</html>"
    )

"""HTML files, e-mail, and web pages saved as MIME."""

from dataclasses import replace
from email import message_from_bytes, policy
from email.message import MIMEPart
from html import escape

from search_service.convert.files import plain
from search_service.convert.files.result import Converted
from search_service.convert.markdown import to_markdown
from search_service.errors import InvalidArgument

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def read_html(data: bytes, encoding: str) -> Converted:
    return _as_markdown(plain.read(data, encoding))


def read_email(data: bytes, encoding: str) -> Converted:
    return _as_markdown(email_html(data, encoding))


def _as_markdown(file: Converted) -> Converted:
    # With "." for the site, a relative link stays as it is written.
    return replace(file, markdown=to_markdown(file.markdown, "."))


def email_html(data: bytes, encoding: str = "") -> Converted:
    """The message, with HTML where Markdown would be."""
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
    return _message(message, encoding)


def _message(message: MIMEPart, encoding: str) -> Converted:
    lines = [f"{name}: {message[name]}" for name in _HEADERS if message[name]]
    html = f"<p>{'<br>'.join(map(escape, lines))}</p>"
    parts = [_part(part, encoding) for part in _shown_parts(message)]
    return Converted(
        html + "".join(part.markdown for part in parts),
        [warning for part in parts for warning in part.warnings],
        next((part.encoding for part in parts if part.encoding), ""),
    )


def _shown_parts(part: MIMEPart) -> list[MIMEPart]:
    """What a mail program shows: one of the alternatives, and all else in order."""
    if part.get_content_maintype() != "multipart":
        return [part]
    if part.get_content_subtype() in ("alternative", "related") and (body := part.get_body()):
        return _shown_parts(body) if body is not part else _shown_parts(next(part.iter_parts()))
    return [shown for inner in part.iter_parts() for shown in _shown_parts(inner)]


def _part(part: MIMEPart, encoding: str) -> Converted:
    kind = part.get_content_type()
    if kind == "message/rfc822":
        forwarded = _message(part.get_content(), encoding)
        return replace(forwarded, markdown=f"<blockquote>{forwarded.markdown}</blockquote>")
    if part.is_attachment() or kind not in ("text/html", "text/plain"):
        return Converted(f"<p>[Attached, not read: {escape(part.get_filename() or kind)}]</p>")
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    try:
        text = plain.read(data, encoding or part.get_content_charset(""))
    except InvalidArgument:  # Mail programs write charsets such as "unknown-8bit".
        text = plain.read(data, encoding)
    if kind == "text/html":
        return text
    return replace(text, markdown=f"<pre>{escape(text.markdown)}</pre>")

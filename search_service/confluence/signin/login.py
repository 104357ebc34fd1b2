"""Asks Confluence who the credentials are, and so learns where its API is and of which kind."""

from typing import Annotated

import msgspec
from yarl import URL

from search_service import errors
from search_service.confluence.address import Address, root_of
from search_service.confluence.signin.account import Account, Login
from search_service.confluence.signin.credentials import ANONYMOUS
from search_service.confluence.signin.current_user import CURRENT_USER, names_user
from search_service.confluence.transport import Requester, decode
from search_service.settings import Settings


class _Links(msgspec.Struct):
    base: str = ""


class _User(msgspec.Struct, rename="camel"):
    type: str
    username: str | None = None
    account_id: str | None = None
    email: str | None = None
    display_name: str | None = None
    links: _Links = msgspec.field(name="_links", default_factory=_Links)


class _Tenant(msgspec.Struct, rename="camel"):
    cloud_id: Annotated[str, msgspec.Meta(pattern=r"^[\w-]+$")]


async def sign_in(requester: Requester, settings: Settings) -> Login:
    """Sends the credentials to at most one route that can count a failed login."""
    account = requester.account
    if not account.login:
        account.check_usable()
    # Until the site's kind is known, a refusal is judged here and not where it arrives.
    trial = requester.for_sign_in(Account(account.credentials, sessions=account.sessions))
    try:
        if account.login:
            address = account.login.address
            login = await _who_am_i(requester, address.api_root, address.site_url)
        else:
            login = await _discover(trial, settings)
    except errors.CredentialsRefused as refusal:
        account.is_cloud |= trial.account.is_cloud
        account.refuse(refusal)
        raise
    except errors.Throttled as failure:
        account.throttle(failure.retry_after)
        raise
    account.confirm(login)
    return login


async def _discover(requester: Requester, settings: Settings) -> Login:
    root = root_of(settings.confluence_base_url)
    try:
        try:
            return await _who_am_i(requester, root, root)
        except (errors.NotFound, errors.NotConfluence) as failure:
            if root.endswith("/wiki"):
                raise
            # Cloud under a domain of the company's own, given without its /wiki.
            root += "/wiki"
            try:
                return await _who_am_i(requester, root, root)
            except (errors.NotFound, errors.NotConfluence):
                raise failure from None
    except errors.NotFound:
        raise errors.NotConfluence(
            f"There is no Confluence API at {settings.confluence_base_url} (404). Check"
            " CONFLUENCE_BASE_URL: it must include the context path, such as /confluence."
        ) from None
    except (errors.CredentialsRefused, errors.Forbidden) as refusal:
        if not (requester.account.credentials.authorization and root.endswith("/wiki")):
            raise
        return await _at_api_host(requester, root, settings, refusal)


async def _cloud_id(requester: Requester, root: str) -> str | None:
    """None if the site is not Cloud. The route needs no credentials (seen by markfluence)."""
    try:
        tenant = await requester.for_sign_in(Account(ANONYMOUS)).get_json(
            f"{URL(root).origin()}/_edge/tenant_info", {}, _Tenant
        )
    except (errors.ConfluenceUnavailable, errors.Throttled):
        # A refused password must be reported as such, or it would be tried again.
        if not requester.account.has_password:
            raise
        return None
    except errors.ServiceError:
        return None
    return tenant.cloud_id


async def _at_api_host(
    requester: Requester, root: str, settings: Settings, refusal: errors.ServiceError
) -> Login:
    """Cloud takes scoped, service-account and OAuth tokens only at Atlassian's API host.

    Sources: Atlassian's 3LO guide; for service accounts, tagoro9/fotingo PR 1112.
    """
    credentials = requester.account.credentials
    if not (cloud_id := await _cloud_id(requester, root)):
        raise refusal
    requester.account.is_cloud = True
    # A fresh account: the first one may just have been told to keep its credentials at home.
    second_try = requester.for_sign_in(Account(credentials, is_cloud=True))
    api_root = f"{settings.atlassian_api_url}/ex/confluence/{cloud_id}/wiki"
    try:
        return await _who_am_i(second_try, api_root, root)
    except errors.ServiceError as failure:
        if not credentials.is_basic:
            # The site never takes a Bearer token, so its refusal says nothing.
            raise
        if isinstance(failure, errors.CredentialsRefused):
            raise refusal from None
        if isinstance(failure, errors.Forbidden):
            # The token is known there, so this is the real cause.
            raise errors.CredentialsRefused(str(failure)) from None
        raise errors.CredentialsRefused(
            f"{refusal} If the token is a scoped one, it needs ATLASSIAN_API_URL: {failure}"
        ) from None


async def _as_visitor(requester: Requester, root: str) -> Login:
    """With no account to ask about, sees that the site lets a visitor list its spaces."""
    known = requester.account.login
    is_cloud = known.address.is_cloud if known else False
    if not known and root.endswith("/wiki"):
        is_cloud = bool(await _cloud_id(requester, root))
    spaces = "/api/v2/spaces" if is_cloud else "/rest/api/space"
    try:
        await requester.get(root + spaces, {"limit": 1})
    except (errors.CredentialsRefused, errors.Forbidden, errors.NotFound) as failure:
        # Cloud's v2 API answers 404 to those it does not let in (seen by markfluence).
        if isinstance(failure, errors.NotFound) and not is_cloud:
            raise
        raise errors.CredentialsRefused(
            f"Confluence does not let visitors in. {ANONYMOUS.advice}"
        ) from None
    return Login("anonymous", Address(root, root, is_cloud), names_user=False)


async def _who_am_i(requester: Requester, api_root: str, site_url: str) -> Login:
    if not requester.account.credentials.authorization:
        return await _as_visitor(requester, site_url)
    reply = await requester.get(api_root + CURRENT_USER, {})
    user = decode(reply, _User)
    if user.type != "known":
        raise errors.CredentialsRefused(
            "Confluence treats the credentials as anonymous: the token is wrong, revoked or"
            f" expired. {requester.account.credentials.advice}"
        )
    if "/ex/confluence/" in site_url:
        # The API host was configured, and people cannot open links there.
        site_url = user.links.base or site_url
    return Login(
        username=user.username or user.email or user.display_name or user.account_id or "",
        address=Address(api_root, site_url, is_cloud=bool(user.account_id)),
        names_user=names_user(reply),
    )

"""The RPCs behind the gateway's sign-in through Confluence."""

from dataclasses import dataclass

from confluence_search.v1 import search_service_pb2 as pb
from search_service import errors
from search_service.confluence.oauth import ConfluenceOAuth, OAuthApp

_MAX_UINT32 = 2**32 - 1


@dataclass
class SignInCalls:
    oauth: ConfluenceOAuth

    async def url(self, request: pb.GetSignInUrlRequest) -> pb.GetSignInUrlResponse:
        url = await self.oauth.sign_in_url(_app(request.app), request.state, request.code_challenge)
        return pb.GetSignInUrlResponse(url=url)

    async def exchange(self, request: pb.ExchangeGrantRequest) -> pb.ExchangeGrantResponse:
        app = _app(request.app)
        if request.code:
            tokens = await self.oauth.redeem_code(app, request.code, request.code_verifier)
        elif request.refresh_token:
            tokens = await self.oauth.refresh(app, request.refresh_token)
        else:
            raise errors.InvalidArgument("Give a code or a refresh_token.")
        return pb.ExchangeGrantResponse(
            access_token=tokens.access_token,
            refresh_token=tokens.refresh_token or "",
            expires_in_seconds=int(min(tokens.expires_in or 0, _MAX_UINT32)),
        )


def _app(app: pb.OAuthApp) -> OAuthApp:
    if not (app.client_id and app.redirect_uri):
        raise errors.InvalidArgument("app needs a client_id and a redirect_uri.")
    return OAuthApp(app.client_id, app.client_secret, app.redirect_uri)

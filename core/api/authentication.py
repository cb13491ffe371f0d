"""`Authorization: Bearer TOKEN`."""

from typing import ClassVar

from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from core.actions.tokens import authenticate
from core.models import Scope, Token, User


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"
    scope: ClassVar[str] = Scope.API

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = authenticate(key, self.scope)
        if token is None:
            raise AuthenticationFailed("This token is unknown, revoked, expired, or made for another use.")
        return token.user, token

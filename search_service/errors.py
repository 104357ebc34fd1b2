"""Every way a call can fail. A message names the cause and the next move, and holds no secret."""

from typing import ClassVar


class ServiceError(Exception):
    """`status` names a gRPC status code, and `reason` a value of the proto's ErrorReason."""

    status: ClassVar[str] = "INTERNAL"
    reason: ClassVar[str] = "ERROR_REASON_INTERNAL"


class InvalidArgument(ServiceError):
    status, reason = "INVALID_ARGUMENT", "ERROR_REASON_INVALID_ARGUMENT"


class InvalidCql(ServiceError):
    status, reason = "INVALID_ARGUMENT", "ERROR_REASON_INVALID_CQL"


class NotFound(ServiceError):
    status, reason = "NOT_FOUND", "ERROR_REASON_NOT_FOUND"


class SpaceNotAllowed(ServiceError):
    status, reason = "PERMISSION_DENIED", "ERROR_REASON_SPACE_NOT_ALLOWED"


class ContentChanged(ServiceError):
    status, reason = "ABORTED", "ERROR_REASON_CONTENT_CHANGED"


class TooLarge(ServiceError):
    status, reason = "OUT_OF_RANGE", "ERROR_REASON_TOO_LARGE"


class Unreadable(ServiceError):
    status, reason = "FAILED_PRECONDITION", "ERROR_REASON_UNREADABLE"


class ServiceTokenRequired(ServiceError):
    status, reason = "UNAUTHENTICATED", "ERROR_REASON_SERVICE_TOKEN_REQUIRED"


class CredentialsRefused(ServiceError):
    status, reason = "UNAUTHENTICATED", "ERROR_REASON_CREDENTIALS_REFUSED"


class Forbidden(ServiceError):
    status, reason = "PERMISSION_DENIED", "ERROR_REASON_FORBIDDEN"


class NotConfluence(ServiceError):
    status, reason = "FAILED_PRECONDITION", "ERROR_REASON_NOT_CONFLUENCE"


class ConfluenceUnavailable(ServiceError):
    status, reason = "UNAVAILABLE", "ERROR_REASON_CONFLUENCE_UNAVAILABLE"


class Throttled(ServiceError):
    status, reason = "RESOURCE_EXHAUSTED", "ERROR_REASON_THROTTLED"

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Overloaded(ServiceError):
    status, reason = "RESOURCE_EXHAUSTED", "ERROR_REASON_OVERLOADED"

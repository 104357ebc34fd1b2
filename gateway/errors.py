"""How a tool call fails."""


class CallFailed(Exception):
    """The message names the cause and the next move. `reason` is a short tag for logs and metrics.

    Where the search service gave an ErrorReason, the tag is that, as `reason_tag` spells it.
    """

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def reason_tag(error_reason: str) -> str:
    return error_reason.removeprefix("ERROR_REASON_").lower()

"""What a transport and the tool handler tell each other about one request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gateway.callers import Caller

# The handler finds the Exchange under this key of the SDK's request context. Stdio has none.
EXCHANGE_KEY = "exchange"


@dataclass(frozen=True)
class Result:
    """A tool's successful result, encoded. The transport splices it into the SDK's answer."""

    json: bytes
    # Each is an MCP content block.
    images: Sequence[bytes] = ()

    @property
    def size(self) -> int:
        return len(self.json) + sum(map(len, self.images))


@dataclass
class Exchange:
    caller: Caller
    # Counts bytes against the gateway's memory until they are sent, or raises CallFailed.
    hold: Callable[[int], None]
    must_sign_in_again: bool = False
    _result: Result | None = None

    def put_result(self, result: Result) -> None:
        self.hold(result.size)
        self._result = result

    def take_result(self) -> Result | None:
        """Lets go of it, since the SDK's objects may keep the exchange until a collection."""
        result, self._result = self._result, None
        return result

"""What a transport and the tool handler tell each other about one request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gateway.callers import Caller

# The handler finds the Exchange under this key of the SDK's request context. Stdio has none.
EXCHANGE_KEY = "exchange"
SLICE_BYTES = 256 * 1024


class Result:
    """A tool's successful result, encoded. The transport splices it into the SDK's answer."""

    def __init__(self, json: bytes, images: Sequence[bytes] = ()) -> None:
        """Each image is an MCP content block."""
        self.size = len(json) + sum(map(len, images))
        # An encoder's buffer can be half as large again as its content, and large buffers that
        # wait on slow clients fragment the heap. Slices of one size do neither.
        self.json = _slices(json)
        self.images = list(map(_slices, images))


def _slices(data: bytes) -> list[bytes]:
    return [data[at : at + SLICE_BYTES] for at in range(0, len(data), SLICE_BYTES)]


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

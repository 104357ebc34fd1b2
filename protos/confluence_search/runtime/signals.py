"""How a serving process is asked to stop."""

import asyncio
import signal
from collections.abc import Callable


def on_stop_signal(callback: Callable[[], None]) -> Callable[[], None]:
    """Calls back in the running loop on SIGTERM or Ctrl-C.

    Returns a function that has the same effect, from any thread.
    """
    loop = asyncio.get_running_loop()

    def request_stop(*_: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(callback)

    # The loop's own signal handlers do not exist on Windows.
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, request_stop)
    return request_stop

"""Reads `since` and `until`: each is a version number, a date or a period."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from search_service.confluence.periods import start_of_period
from search_service.errors import InvalidArgument

# A version's number, or a moment, which stands for the version that was current then.
Bound = int | datetime

_NUMBER = re.compile(r"(?:v|v\.|version)? ?([0-9]{1,7})")


def parse_bound(field: str, text: str, now: datetime) -> Bound | None:
    """A day is taken in UTC, and lies within the bounds whichever of the two it is."""
    if not text:
        return None
    if number := _NUMBER.fullmatch(text.lower()):
        return int(number[1])
    if start := start_of_period(text, now):
        return start
    with suppress(ValueError, OverflowError):
        day = date.fromisoformat(text)
        last_day = day - timedelta(days=1) if field == "since" else day
        return datetime.combine(last_day, time.max, UTC)
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    raise InvalidArgument(
        f'{field} must be a version number such as "4", a day such as "2026-03-02", or a period'
        ' such as "12h", "30d", "2w" or "1y".'
    )

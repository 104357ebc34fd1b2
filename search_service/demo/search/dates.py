"""CQL dates, which are read in the account's time zone."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from search_service.demo.content.model import ACCOUNT_TIME_ZONE
from search_service.demo.replies import ApiError
from search_service.demo.search.cql import Function

_UNIT_MINUTES = {"y": 525_600, "M": 43_200, "w": 10_080, "d": 1440, "h": 60, "m": 1}
_PERIOD_UNITS = {"day": "d", "week": "w", "month": "M", "year": "y", None: "m"}


def time_span(value: str | Function) -> tuple[int, int]:
    """The first second that the value means, and the first one after it."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, Function):
            second = int(_evaluate(value).timestamp())
            return second, second + 1
        form, length = ("%Y-%m-%d %H:%M", 60) if " " in value else ("%Y-%m-%d", 86_400)
        moment = datetime.strptime(value.replace("/", "-"), form)
        second = int(moment.replace(tzinfo=ACCOUNT_TIME_ZONE).timestamp())
        return second, second + length
    raise ApiError(400, f"Could not parse cql : invalid date {value}")


def _evaluate(function: Function) -> datetime:
    name = re.fullmatch(r"now|(start|end)of(day|week|month|year)", function.name.lower())
    shift = re.fullmatch(r"([+-]?\d+)([yMwdhm]?)", function.argument or "0")
    if not name or not shift:
        raise ValueError(function)
    edge, period = name.groups()
    unit = _UNIT_MINUTES[shift[2] or _PERIOD_UNITS[period]]
    moment = datetime.now(ACCOUNT_TIME_ZONE) + timedelta(minutes=int(shift[1]) * unit)
    if not period:
        return moment
    start = _start_of(period, moment)
    if edge == "start":
        return start
    inside_next = start + timedelta(minutes=_UNIT_MINUTES[_PERIOD_UNITS[period]] * 1.5)
    return _start_of(period, inside_next) - timedelta(seconds=1)


def _start_of(period: str, moment: datetime) -> datetime:
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    return {
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[period]

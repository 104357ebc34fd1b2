"""Periods as callers write them, and as CQL takes them: "12h", "30d", "2w", "1y"."""

import re
from datetime import UTC, datetime, timedelta

PERIOD = re.compile(r"-?([0-9]{1,4}) ?([hdwy])")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "y": 365 * 24}


def start_of_period(text: str, now: datetime) -> datetime | None:
    """None if the text is not a period."""
    if not (period := PERIOD.fullmatch(text.lower())):
        return None
    reach = timedelta(hours=int(period[1]) * _HOURS[period[2]])
    return now - min(reach, now - datetime.fromtimestamp(0, UTC))

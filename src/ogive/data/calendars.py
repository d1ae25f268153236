"""The dates and times of SPSS, Stata and SAS, which store them as numbers and tell them by their display format."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import polars as pl

_DAY = 86_400
_MICROSECOND = timedelta(microseconds=1)
_SPSS_START, _SAS_START = datetime(1582, 10, 14), datetime(1960, 1, 1)


@dataclass(frozen=True)
class Calendar:
    """What the numbers of a column count."""

    kind: Literal["date", "moment", "time"]
    start: datetime
    # The length of one unit.
    seconds: float

    def is_impossible(self, numbers: pl.Series) -> pl.Series:
        """Which numbers are no date, and so are placeholders. In SPSS, small codes fall in the first year."""
        earliest = datetime(1583, 1, 1) if self.start == _SPSS_START and self.kind != "time" else datetime.min
        low, high = ((limit - self.start).total_seconds() / self.seconds for limit in (earliest, datetime.max))
        return ~numbers.cast(pl.Float64).is_between(low, high, closed="left").fill_null(True)

    def converted(self, numbers: pl.Series) -> pl.Series:
        """The numbers as dates or times. Times are times of day if they can all be, and otherwise durations."""
        microseconds = (numbers.cast(pl.Float64) * (self.seconds * 1e6)).round().cast(pl.Int64)
        if self.kind == "time":
            within_a_day = microseconds.is_between(0, _DAY * 10**6, closed="left").all()
            return (microseconds * 1000).cast(pl.Time) if within_a_day else microseconds.cast(pl.Duration("us"))
        moments = (microseconds + (self.start - datetime(1970, 1, 1)) // _MICROSECOND).cast(pl.Datetime("us"))
        return moments.cast(pl.Date) if self.kind == "date" else moments


_WIDTH = r"[0-9]*\.?[0-9]*"
_CALENDARS = {
    "SPSS": {
        f"[AEJS]?DATE{_WIDTH}": Calendar("date", _SPSS_START, 1),
        f"(DATETIME|YMDHMS){_WIDTH}": Calendar("moment", _SPSS_START, 1),
        f"[DM]?TIME{_WIDTH}": Calendar("time", _SPSS_START, 1),
    },
    "Stata": {
        "%-?t?d.*": Calendar("date", _SAS_START, _DAY),
        r"%-?t[cC][Hh][Hh]:MM(:SS)?(\.s+)?(_?[aA][mM])?": Calendar("time", _SAS_START, 0.001),
        "%-?t[cC].*": Calendar("moment", _SAS_START, 0.001),
    },
    "SAS": {
        f"(DATE|WEEKDAT[EX]|WORDDAT[EX]|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(IS|E|B)8601DA){_WIDTH}": Calendar(
            "date", _SAS_START, _DAY
        ),
        f"(DATETIME|DTDATE|DATEAMPM|MDYAMPM|(IS|E|B)8601D[TN]){_WIDTH}": Calendar("moment", _SAS_START, 1),
        f"(TIME|TIMEAMPM|HHMM|TOD|(IS|E|B)8601TM){_WIDTH}": Calendar("time", _SAS_START, 1),
    },
}


def calendar_of(file_format: str, display_format: str | None) -> Calendar | None:
    """What a column with this display format counts, if it holds dates or times."""
    known = _CALENDARS[file_format.split()[0]].items()
    return next((calendar for pattern, calendar in known if re.fullmatch(pattern, display_format or "")), None)

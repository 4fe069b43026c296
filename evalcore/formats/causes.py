"""Sort a harness's free text about an unmeasured trial into one of the four causes."""

import re
from functools import lru_cache

from evalcore.schema import Cause

_SIGNS: dict[Cause, str] = {
    "harness crashed": r"panic|crash",
    "ungraded": r"ungraded|grader|scorer|verifier",
    "interrupted": r"interrupt|cancel|abort|stream|incomplete|reset by peer",
}


@lru_cache(maxsize=1024)
def cause_of(reason: str) -> Cause:
    """The cause that the text points to; "never reached" when it points to no other."""
    reason = reason.lower().replace("upstream", "")
    return next((cause for cause, sign in _SIGNS.items() if re.search(sign, reason)), "never reached")

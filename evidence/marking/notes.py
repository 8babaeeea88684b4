"""What a note on a hand-in means."""

from enum import IntEnum

VERDICTS = ["complete", "incomplete", "failed", "inconsistent"]


class Kind(IntEnum):
    """What a note means. Of those that are verdicts, the greatest is given."""

    REMARK = 0
    UNREAD = 1  # what mark could not read, which rules out `no`
    DOUBT = 2  # the teacher should look, even if nothing is missing
    UNCLEAR = 3  # rows that were not read whole: incomplete, as far as mark can tell
    INCOMPLETE = 4
    FAILED = 5
    INCONSISTENT = 6

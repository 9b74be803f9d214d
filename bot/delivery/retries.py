"""How long to wait after each failure, in seconds. The last wait repeats."""

import random
from collections.abc import Sequence

QUICK, QUICK_TRIES = 3, 200  # for the first ten minutes of an outage, so that its end is soon noticed

CHAT = (1, 2, 4, 8, 15, 30, 60)
CHAT_REFUSED = (30, 60, 300, 900)  # only a person can put it right
CONNECTION = (0.2, 1, 2, *[QUICK] * QUICK_TRIES, 15, 30)
WEBHOOK = (1, 2, 4, 8, 15, 30, 60, 300, 900, 1800, 3600, 7200, 14400)


def delay(schedule: Sequence[float], failures: int) -> float:
    return schedule[min(failures, len(schedule)) - 1] * random.uniform(0.85, 1.15)

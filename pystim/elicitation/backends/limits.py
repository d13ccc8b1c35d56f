"""Rate limits and back-off."""

import email.utils
import math
import random
import threading
import time
from collections.abc import Mapping

LONGEST_BACKOFF = 30


class Pace:
    """Spaces requests evenly, as providers enforce a limit per minute over shorter spans too."""

    def __init__(self, requests_per_minute: float | None, tokens_per_minute: float | None) -> None:
        self._per_request = 60 / requests_per_minute if requests_per_minute else 0
        self._per_token = 60 / tokens_per_minute if tokens_per_minute else 0
        self._next_start = self._paused_until = 0.0
        self._lock = threading.Lock()

    def wait(self, tokens: int, stop: threading.Event) -> None:
        while not stop.is_set():
            with self._lock:
                start = max(time.monotonic(), self._next_start, self._paused_until)
                self._next_start = start + max(self._per_request, tokens * self._per_token)
            stop.wait(start - time.monotonic())
            if self._paused_until <= start:
                return

    def pause(self, seconds: float) -> None:
        """Hold back every thread: the server's limit is on all of them together."""
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)


def backoff(tries: int) -> float:
    return min(LONGEST_BACKOFF, 0.5 * 2 ** min(tries - 1, 10)) * random.uniform(0.5, 1)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks to wait."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            if math.isfinite(seconds := float(headers[name]) * unit):
                return max(0, seconds)
        except (KeyError, ValueError):
            continue
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else None

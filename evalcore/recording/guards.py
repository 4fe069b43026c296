"""Notice an agent that goes round in circles."""

from collections import Counter

_LONGEST_CYCLE = 8
_MOST_AT_ONCE = 32


class Guards:
    """Each method takes the agent's latest step and says whether it is one repeat too many."""

    def __init__(self, max_repeats: int | None) -> None:
        self._max_repeats = max_repeats
        self._calls: list[str] = []
        self._seen: set[tuple[str, str]] = set()
        self._this_turn: Counter[str] = Counter()
        self._stale = 0

    def loops(self, call: str, *, new_turn: bool) -> bool:
        """The same call, or cycle of calls, has come more than `max_repeats` times running."""
        if self._max_repeats is None:
            return False
        if new_turn:
            self._this_turn.clear()
        self._this_turn[call] += 1
        # Asking for the same thing a few times at once, as for five dice, is one step.
        if self._this_turn[call] > 1:
            return self._this_turn[call] > max(_MOST_AT_ONCE, self._max_repeats)
        self._is_new("call", call)
        self._calls.append(call)
        times = self._max_repeats + 1
        lengths = range(1, min(_LONGEST_CYCLE, len(self._calls) // times) + 1)
        return any(self._calls[-length * times :] == self._calls[-length:] * times for length in lengths)

    def stagnates(self, text: str) -> bool:
        """More than `max_repeats` messages repeated earlier ones, with no new text or call between."""
        if text and not self._is_new("text", text):
            self._stale += 1
        return self._max_repeats is not None and self._stale > self._max_repeats

    def _is_new(self, kind: str, step: str) -> bool:
        if new := (kind, step) not in self._seen:
            self._seen.add((kind, step))
            self._stale = 0
        return new

"""A limit that no one client can use up."""

from collections import Counter

# A client may hold this many times what is still free: alone, four fifths of the whole. The
# fuller it gets, the less each may have, so a newcomer finds room. This is the "dynamic threshold"
# of network switches (Choudhury and Hahne, 1998).
_HELD_PER_FREE = 4


class Shares:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0
        self._held: Counter[str] = Counter()

    def has_room(self, client: str, amount: int = 1) -> bool:
        return self._held[client] <= _HELD_PER_FREE * (self.limit - self.used - amount)

    def take(self, client: str, amount: int = 1) -> None:
        self.used += amount
        self._held[client] += amount

    def give_back(self, client: str, amount: int = 1) -> None:
        self.take(client, -amount)
        if not self._held[client]:
            del self._held[client]

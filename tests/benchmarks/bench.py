"""What the parts of the speed benchmark share: the servers, fresh inputs and the targets met."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import cycle, islice
from random import Random
from statistics import median

from tests.benchmarks import wiki
from tests.benchmarks.clients import Grpc, timed
from tests.benchmarks.report import progress, verdict
from tests.benchmarks.servers import PEER, GeneratedDemo, Server

OURS, GRPC = "Ours, MCP", "Ours, gRPC"
SIDES = (OURS, GRPC, PEER)


@dataclass
class Bench:
    demo: GeneratedDemo
    ours: Server
    peer: Server
    grpc: Grpc
    peer_path: str | None
    round_count: int
    scale: float
    has_real_markup: bool
    targets: list[list[str]] = field(default_factory=list)

    def __post_init__(self):
        self._pages, self._articles = (
            cycle(Random(0).sample(ids, len(ids))) for ids in (wiki.PAGES, wiki.ARTICLES)
        )

    def scaled(self, count):
        return max(round(count * self.scale), 2)

    def pages(self, count):
        """None comes again until all have had their turn."""
        return list(islice(self._pages, count))

    def russian_pages(self, count):
        """A search for one of these does not meet the 5 MB page, which has every English word."""
        return list(islice((page for page in self._pages if page % 2), count))

    def articles(self, count):
        return list(islice(self._articles, count))

    def rounds(self, part):
        """The sides in the order of each round. A different one goes first each time."""
        for number in range(self.round_count):
            progress(f"{part}: round {number + 1} of {self.round_count}")
            yield SIDES[number % len(SIDES) :] + SIDES[: number % len(SIDES)]

    async def time(self, side, call):
        """Makes the call, checks its answer and gives its milliseconds."""
        client = {OURS: self.ours.mcp, GRPC: self.grpc, PEER: self.peer.mcp}[side]
        return (await timed((call.peer if side == PEER else call).make(client)))[1]

    def target(self, measure, figures, target, is_met):
        self.targets.append([measure, *figures, target, verdict(is_met)])


class Samples(defaultdict):
    """Lists of figures, by any key."""

    def __init__(self):
        super().__init__(list)

    def median(self, *key):
        return median(self[key])

    def cell(self, *key):
        if not self[key]:
            return "n/a"
        return f"{self.median(*key):.{0 if self.median(*key) >= 100 else 1}f}"

    def by_side(self, *key):
        return [self.cell(side, *key) for side in SIDES]

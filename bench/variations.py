"""Fills an inbox with far more requests than could be asked in the time, and compares it with a small one."""

import json
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from rig import HANDRAISE, Home, Row

MOST_SLOWDOWN = 1.5


def import_variations(
    home: Home, header: str, entry: str, count: int, changes: Callable[[int], list[tuple[str, str]]]
) -> None:
    """Imports copies of one exported request. `changes` gives the texts to replace in each, by its number."""
    id = json.loads(entry)["request"]["record"]["id"]
    importer = home.start(HANDRAISE, "import", "-")
    importer.write(header)
    for number in range(count):
        # An odd factor gives distinct ids, scattered as random ones are.
        line = entry.replace(id, f"{number * 2654435761 % 16**8:08x}")
        for old, new in changes(number):
            line = line.replace(old, new)
        importer.input.write(line.encode() + b"\n")
    importer.write(json.dumps({"end": {"entries": count}}))
    importer.input.close()
    assert importer.child.wait() == 0, "the import failed"


def slowdowns(rounds: Sequence[Sequence[dict[str, float]]], full: str, small: str) -> Iterator[Row]:
    """A row for each piece of work. A round has its times on the small inbox, and then on the full one."""
    for work in rounds[0][0]:
        before, after = (median(times[side][work] for times in rounds) for side in (0, 1))
        yield Row(
            f"{work}, with {full}",
            f"{after:.1f} ms: {after / before:.2f} times {small} ({before:.1f} ms)",
            f"{MOST_SLOWDOWN} times",
            after / before <= MOST_SLOWDOWN,
        )

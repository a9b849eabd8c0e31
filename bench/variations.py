"""Fills an inbox with far more requests than could be asked in the time."""

import json
from collections.abc import Callable

from rig import HANDRAISE, Home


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

"""Measures handraise beside the peer and the floor, and prints a Markdown table.

Whatever is compared takes turns, so that all sides meet the same load. Exits with 1 if a target
is missed. Linux only.
"""

import argparse
import gc
import os
import re
import sys
from importlib.metadata import version
from pathlib import Path

import backlog
import crowd
import cycles
import history
import hooks
import idle
import latency
import libraries
import startup
from rig import PEER

PARTS = {
    part.__name__: part.measure for part in (startup, latency, crowd, cycles, backlog, history, idle, hooks, libraries)
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} [default: all]")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := [part for part in parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]}: choose from {', '.join(PARTS)}")

    # A collection would stop this clock's own process, and count against whoever is being timed.
    gc.disable()
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{len(os.sched_getaffinity(0))} cores ({model[1] if model else os.uname().machine}), ", end="")
    print(f"load {os.getloadavg()[0]:.1f} at the start. The peer is {PEER} {version(PEER)}.\n")
    print("| Measure | Result | Target | Met |\n|---|---|---|---|", flush=True)
    all_met = True
    for part in parts:
        for row in PARTS[part]():
            verdict = row.target and ("yes" if row.met else "NO")
            print(f"| {row.measure} | {row.figure} | {row.target} | {verdict} |", flush=True)
            all_met &= row.met
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())

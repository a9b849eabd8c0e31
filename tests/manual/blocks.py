"""The code blocks of the README and the guides, and a record of which of their lines have been run."""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# What stands for something else in the output that a `console` block shows.
WILDCARDS = {
    "…": r".*",
    "k3f9x2ab": r"\w{8}",
    r" +\d+s ": r" +\d+s ",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
}

followed = set()


@dataclass(frozen=True)
class Block:
    page: str
    heading: str
    language: str
    start: int
    text: str

    def lines(self):
        """Gives each line as a block, for a reader who does something else between them."""
        return [replace(self, start=self.start + at, text=line) for at, line in enumerate(self.text.splitlines())]

    def filled(self, placeholder, value):
        assert placeholder in self.text, f"{self.place} has no {placeholder}"
        return replace(self, text=self.text.replace(placeholder, str(value)))

    def about(self, request):
        """Puts a real id in place of the manual's, whole or cut short."""
        return replace(self, text=self.text.replace("k3f9x2ab", request).replace("k3f9", request[:4]))

    @property
    def place(self):
        return f"{self.page}:{self.start}"

    def follow(self):
        """Gives the text to whoever is about to run it."""
        followed.update(line.place for line in self.lines())
        return self.text

    def script(self):
        """Gives a script for `sh`. That of a `console` block also prints each command, as the block does."""
        if self.language == "sh":
            return f"set -e\n{self.follow()}"
        commands = re.findall(r"^\$ (.*)", self.follow(), re.MULTILINE)
        return "\n".join(["set -e; exec 2>&1", *(f"echo {shlex.quote('$ ' + it)}\n{it}" for it in commands)])

    def check(self, transcript):
        """Checks that a `console` block shows what its script has printed."""
        pieces = re.split(f"({'|'.join(WILDCARDS)})", self.text)
        pattern = "".join(
            next((wild for shown, wild in WILDCARDS.items() if re.fullmatch(shown, piece)), re.escape(piece))
            for piece in pieces
        )
        assert re.fullmatch(pattern, transcript.strip(), re.DOTALL), f"{self.place} does not show:\n{transcript}"


class Page:
    def __init__(self, name):
        """Takes `README.md`, or the file name of a guide."""
        self.name = name
        self.text = (ROOT / name if name == "README.md" else ROOT / "docs/guides" / name).read_text()
        self.blocks, heading = [], None
        for found in re.finditer(r"^#+ ([^\n]*)|^ *```(\w*)[^\n]*\n(.*?)\n *```$", self.text, re.MULTILINE | re.DOTALL):
            heading = found[1] or heading
            if found[3]:
                start = self.text.count("\n", 0, found.start(3)) + 1
                self.blocks.append(Block(name, heading, found[2], start, found[3]))

    def __getitem__(self, heading):
        """Gives the blocks under a heading."""
        blocks = [block for block in self.blocks if block.heading == heading]
        assert blocks, f"{self.name} has no block under {heading!r}"
        return blocks

    def quotes(self, code):
        """Gives `code` back, having checked that a sentence of the page has it."""
        assert f"`{code}`" in self.text, f"{self.name} no longer says `{code}`"
        return code


def pages():
    return [Page("README.md"), *(Page(guide.name) for guide in sorted(ROOT.glob("docs/guides/*.md")))]

from dataclasses import dataclass, field


@dataclass
class Shift:
    day: str
    start: int
    end: int
    volunteers: list[str] = field(default_factory=list)

    def hours(self) -> int:
        return self.end - self.start

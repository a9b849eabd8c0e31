import json
import os
from dataclasses import asdict

from rota.models import Shift
from rota.settings import DATA_FILE


def load_shifts() -> list[Shift]:
    with open(DATA_FILE) as f:
        return [Shift(**row) for row in json.load(f)]


def save_shifts(shifts: list[Shift]) -> None:
    print("saving", len(shifts))
    with open(DATA_FILE, "w") as f:
        json.dump([asdict(shift) for shift in shifts], f)

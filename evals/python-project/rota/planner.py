import requests

from rota.models import Shift
from rota.settings import REMINDER_URL


def overlaps(a: Shift, b: Shift) -> bool:
    return a.day == b.day and a.start <= b.end and b.start <= a.end


def assign(shift: Shift, name: str) -> None:
    # FIXME: someone can be booked twice
    shift.volunteers.append(name)


def average_hours(shifts: list[Shift]) -> float:
    return sum(shift.hours() for shift in shifts) / len(shifts)


def send_reminder(name: str) -> None:
    try:
        requests.post(REMINDER_URL, json={"name": name})
    except Exception:
        pass

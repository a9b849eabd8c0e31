from rota.models import Shift
from rota.planner import overlaps


def test_overlap():
    assert overlaps(Shift("Mon", 9, 12), Shift("Mon", 11, 14))

"""Lets an adapter know a run's input again after a restart, when its objects have been made anew."""

from collections.abc import Callable, Mapping
from collections.abc import Set as AbstractSet
from dataclasses import fields, is_dataclass

from pydantic import BaseModel

from ._calls import digest


def lasting(input: object, is_generated: Callable[[str, object], bool]) -> object:
    """The input as plain data, without the fields that a framework fills in afresh in each process."""

    def plain(value: object) -> object:
        match value:
            case Mapping():
                named = ((str(name), it) for name, it in value.items())
                return {name: plain(it) for name, it in named if not is_generated(name, it)}
            case list() | tuple():
                return [plain(it) for it in value]
            case AbstractSet():
                # Each process has its own order for a set.
                return sorted(digest(plain(it)) for it in value)
            case BaseModel():
                # A model's own `__iter__` may give something other than its fields.
                return [type(value).__name__, plain(dict(BaseModel.__iter__(value)))]
            case _ if is_dataclass(value) and not isinstance(value, type):
                return [type(value).__name__, plain({it.name: getattr(value, it.name) for it in fields(value)})]
            case _:
                return value

    return plain(input)

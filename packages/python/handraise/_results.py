"""What an asker gets back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ._errors import NoAnswer, NoSecret

Json = dict[str, Any]
Status = Literal["pending", "answered", "remembered", "defaulted", "declined", "withdrawn", "expired"]


@dataclass(frozen=True)
class By:
    """Who settled a request."""

    kind: Literal["person", "memory", "policy", "agent"]
    name: str
    via: str | None
    """Where a person acted, such as `terminal` or `web`."""


@dataclass(frozen=True)
class Vote:
    """One person's say on an approval under a rule."""

    name: str
    via: str
    approved: bool
    at: str
    """When it was cast, in RFC 3339."""
    note: str | None


@dataclass(frozen=True)
class Attachment:
    """A picture or another file that the person attached. A client's `read` gives its bytes."""

    id: str
    request: str
    """The id of the request that holds it."""
    name: str
    """It comes from the person's device, so do not use it as a path."""
    media_type: str
    size: int
    path: str | None
    """A private copy on this machine, which is kept for a day. Over HTTP there is none."""


@dataclass(frozen=True)
class Answer:
    """The part of a result that is about one question."""

    id: str
    question: str
    selected: list[str]
    text: str | None
    """The person's own words, or their secret."""
    note: str | None
    skipped: bool
    assumption: Literal["held", "overturned"] | None
    secret: bool = False
    """Whether the person gave a secret."""
    file: str | None = None
    """Where a `dialect` was named, the private file that holds the secret in place of `text`."""

    def __repr__(self) -> str:
        shown = {**vars(self), "text": "••••••••"} if self.secret and self.text else vars(self)
        return f"Answer({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    @property
    def values(self) -> list[str]:
        """The chosen labels, then the person's own words. Raises `NoSecret` if those are a secret that is not here."""
        if self.secret and self.file:
            raise NoSecret(f"the secret of {self.id} is kept from this result, and is in the file {self.file}")
        if self.secret and self.text is None:
            raise NoSecret(f"the secret of {self.id} was collected, and cannot be fetched again: ask with a new key")
        return self.selected + ([] if self.text is None else [self.text])

    @property
    def value(self) -> str:
        """The `values`, joined by commas."""
        return ", ".join(self.values)


@dataclass(frozen=True)
class Result:
    """How a request stands. It is true if a person answered, whatever the answer, or had theirs remembered."""

    id: str
    status: Status
    answers: list[Answer]
    """One for each question, or none. Under `defaulted` a deadline chose them."""
    note: str | None
    """A note on the whole, or the reason for declining."""
    attachments: list[Attachment]
    by: By | None
    votes: list[Vote]
    """On an approval under a rule, every vote so far."""
    approved: bool
    """True only if this is an approval, and a person granted it."""
    reason: str | None
    """What the person wrote on an approval."""
    input: Json | Any
    """The input that was approved, with any edits, or else None. `Any` spares `**decision.input` a type guard."""
    edited: bool
    next: str = field(repr=False)
    """What happened and what to do now, for a model."""
    dialect: str | None = field(repr=False)
    """The result as the text of the dialect that was named."""
    json: Json = field(repr=False)
    """The whole result, as the inbox gave it, but for the text of any secret."""

    def __bool__(self) -> bool:
        return self.status in ("answered", "remembered")

    def __getitem__(self, question_id: str) -> Answer:
        """The person's answer to one of several questions. Raises `NoAnswer` if there is none."""
        return {answer.id: answer for answer in self._given()}[question_id]

    @property
    def value(self) -> str:
        """The chosen label or the person's words. Raises `NoAnswer` unless a person gave them."""
        return self._only().value

    @property
    def values(self) -> list[str]:
        """Like `value`, for a multiple choice."""
        return self._only().values

    def _given(self) -> list[Answer]:
        if not Result.__bool__(self):
            raise NoAnswer(self)
        return self.answers

    def _only(self) -> Answer:
        first, *others = self._given()
        if others:
            raise ValueError(f"request {self.id} has several questions: pick one, as in result[{first.id!r}].value")
        return first


class Decision(Result):
    """The result of an approval. It is true only if a person granted it."""

    def __bool__(self) -> bool:
        return self.approved


def result_of(json: Json) -> Result:
    return decision_of(json) if "approved" in json else Result(**_fields(json))


def decision_of(json: Json) -> Decision:
    return Decision(**_fields(json))


def _fields(json: Json) -> Json:
    def pick(kind: type, source: Json) -> Any:
        return kind(**{name: source.get(name, getattr(kind, name, None)) for name in kind.__annotations__})

    action = json.get("action") or {}
    return {
        **{name: json.get(name) for name in ("id", "status", "note", "reason", "next", "dialect")},
        "answers": [pick(Answer, answer) for answer in json["answers"]],
        "attachments": [
            pick(Attachment, {**file, "request": json["id"], "media_type": file["mediaType"]})
            for file in json.get("attachments", ())
        ],
        "by": json["by"] and pick(By, json["by"]),
        "votes": [pick(Vote, vote) for vote in json.get("votes", ())],
        "approved": json.get("approved") is True,
        "input": action.get("input"),
        "edited": action.get("edited", False),
        "json": _without_secrets(json),
    }


def _without_secrets(json: Json) -> Json:
    """This is what gets logged, saved and shown to models."""
    if not any(answer.get("secret") for answer in json["answers"]):
        return json
    answers = [{**answer, "text": None} if answer.get("secret") else answer for answer in json["answers"]]
    return {**json, "answers": answers, **({"answer": None} if "answer" in json else {})}

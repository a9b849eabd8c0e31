"""What an asker gets back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ._errors import NoAnswer, NoSecret

Json = dict[str, Any]
Status = Literal["pending", "answered", "remembered", "defaulted", "declined", "withdrawn", "expired"]
"""How a request stands. `docs/reference/calls.md` says what each status means."""


@dataclass(frozen=True)
class By:
    """Who or what ended a request."""

    kind: Literal["person", "memory", "policy", "agent"]
    """Whether it was a person, a remembered answer, a policy such as a deadline, or the agent that asked."""
    name: str
    """Their name."""
    via: str | None
    """Where a person acted, such as `terminal` or `web`."""


@dataclass(frozen=True)
class Vote:
    """One person's vote on an approval that is under a rule."""

    name: str
    """Who voted."""
    via: str
    """Where they voted, such as `terminal` or `web`."""
    approved: bool
    """Whether they allowed it."""
    at: str
    """When it was cast, in RFC 3339."""
    note: str | None
    """What they wrote with their vote."""


@dataclass(frozen=True)
class Attachment:
    """A picture or another file that the person attached. A client's `read` gives its bytes."""

    id: str
    """The file's id within its request."""
    request: str
    """The id of the request that holds it."""
    name: str
    """The file's name. It comes from the person's device, so do not use it as a path."""
    media_type: str
    """The kind of file, such as `image/png`."""
    size: int
    """Its size in bytes."""
    path: str | None
    """A private copy on this machine, which is kept for a day. Over HTTP there is none."""


@dataclass(frozen=True)
class Answer:
    """The part of a result that is about one question."""

    id: str
    """The question's id."""
    question: str
    """The question's text."""
    selected: list[str]
    """The labels of the chosen options."""
    text: str | None
    """The person's own words, or their secret."""
    note: str | None
    """The person's note on this answer."""
    skipped: bool
    """Whether the person skipped the question."""
    assumption: Literal["held", "overturned"] | None
    """If you gave `assume`, this says whether the answer agrees with it."""
    secret: bool = False
    """Whether the person gave a secret."""
    file: str | None = None
    """If you named a `dialect`, this is the private file that holds the secret in place of `text`."""

    def __repr__(self) -> str:
        shown = {**vars(self), "text": "••••••••"} if self.secret and self.text else vars(self)
        return f"Answer({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    @property
    def values(self) -> list[str]:
        """The chosen labels, and then the person's own words. It raises `NoSecret` for a secret that is not here."""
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
    """What the asker gets back: a status, any answers, and who gave them.

    A result is true if its status is `answered` or `remembered`, whatever the answer was.
    """

    id: str
    """The request's id, which `wait` and `withdraw` take."""
    status: Status
    """Whether the request is still pending, or how it ended."""
    answers: list[Answer]
    """One answer for each question, or none at all. If the status is `defaulted`, a deadline chose them."""
    note: str | None
    """The person's note on the whole request, or their reason for declining."""
    attachments: list[Attachment]
    """The files that the person attached."""
    by: By | None
    """Who ended the request, once it has ended."""
    votes: list[Vote]
    """Every vote so far, if this is an approval under a rule."""
    approved: bool
    """True only if this is an approval, and a person granted it."""
    reason: str | None
    """What the person wrote on an approval."""
    # `Any` spares `**decision.input` a type guard.
    input: Json | Any
    """The input that was approved, with any edits. It is None unless the request was approved."""
    edited: bool
    """Whether the person changed that input."""
    next: str = field(repr=False)
    """A text for a model, which says what happened and what to do now."""
    dialect: str | None = field(repr=False)
    """The result in the format of the `dialect` that you named."""
    json: Json = field(repr=False)
    """The whole result as in `docs/reference/json.md`, but without the text of any secret."""

    def __bool__(self) -> bool:
        return self.status in ("answered", "remembered")

    def __getitem__(self, question_id: str) -> Answer:
        """Gives the answer to one of several questions, as in `result["db"].value`.

        It raises `NoAnswer` unless the status is `answered` or `remembered`.
        """
        return {answer.id: answer for answer in self._given()}[question_id]

    @property
    def value(self) -> str:
        """The answer to the only question, which is the chosen label or the person's own words.

        It raises `NoAnswer` unless the status is `answered` or `remembered`, and `NoSecret` for a secret that is not
        here. It is empty if the person answered with files alone. With several questions it raises `ValueError`, so
        pick one, as in `result["db"].value`.
        """
        return self._only().value

    @property
    def values(self) -> list[str]:
        """The same as `value`, but as a list, for a question with `multi_select`."""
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
    """The result of an approval. It has all that a `Result` has, but it is true only if a person granted it."""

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

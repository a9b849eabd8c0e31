"""What each kind of LangGraph interrupt asks, and what it is resumed with."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langgraph.types import Interrupt
from pydantic_core import to_jsonable_python

from ._calls import Call, approval, as_markdown, question
from ._errors import NoAnswer
from ._results import Decision, Json, Result

_DECISIONS = ("approve", "edit", "reject", "respond")
_USUAL_DESCRIPTION = "Tool execution requires approval"


class UnfitAnswer(ValueError):
    pass


@dataclass(frozen=True)
class Prompt:
    calls: list[Call]
    value: Callable[[list[Result]], Any]
    """What the graph is resumed with."""
    may_be_unfit: Callable[[list[Result]], bool] = lambda _: False
    """Whether the interrupt's schema might refuse that."""
    needs_answer: bool = False
    """Whether the graph has no way to be told of a decline or a deadline."""
    passes_files: Callable[[Result], bool] = lambda _: False
    """Whether the graph hears of the files that were attached to this result."""


def prompt_of(stop: Interrupt[Any], faults: Sequence[str]) -> Prompt:
    """`faults` says why the graph refused earlier answers."""
    value = to_jsonable_python(stop.value, fallback=repr)
    schema = stop.response_schema if isinstance(stop.response_schema, dict) else {}
    fault = f"The last answer was refused:\n\n{as_markdown(faults[-1])}" if faults else None
    match value:
        case {"handraise_call": call}:
            return Prompt(
                [Call(**call)],
                lambda results: {"body": call["body"], "result": results[0].json},
                passes_files=lambda _: True,
            )
        case {"action_requests": actions, "review_configs": configs}:
            reviews = [
                _Review(action, config["allowed_decisions"]) for action, config in zip(actions, configs, strict=True)
            ]
            return Prompt(
                [review.call(None) for review in reviews],
                lambda results: {"decisions": list(map(_Review.decision, reviews, results))},
                passes_files=_is_told,
            )
        case {"type": "tool_approval", "name": _, "args": _}:
            review = _Review(value, _allowed_by(schema))
            return Prompt(
                [review.call(fault)],
                lambda results: review.decision(results[0]),
                lambda results: review.decision(results[0])["type"] == "edit",
                passes_files=_is_told,
            )
        case _:
            return _plain(value, schema, fault)


@dataclass(frozen=True)
class _Review:
    """One tool call that LangChain's middleware has stopped."""

    action: Json
    allowed: Sequence[str]

    def call(self, fault: str | None) -> Call:
        tool, input = self.action["name"], self.action["args"]
        # The middleware repeats the call in its description, and the action shows that already.
        description = self.action.get("description", "").removesuffix(f"\n\nTool: {tool}\nArgs: {input}")
        context = None if description == _USUAL_DESCRIPTION else description
        if "approve" in self.allowed or "edit" in self.allowed:
            return approval(tool=tool, input=input, editable="edit" in self.allowed, context=_join(fault, context))
        return _question(input, f"What should {tool} give?", context)

    def decision(self, result: Result) -> Json:
        if isinstance(result, Decision):
            if result and not result.edited and "approve" in self.allowed:
                return {"type": "approve"}
            if result:
                return {"type": "edit", "edited_action": {"name": self.action["name"], "args": result.input}}
        elif result and "respond" in self.allowed:
            return {"type": "respond", "message": _join(result.value, result.next if result.attachments else None)}
        for refusal in ("reject", "respond"):
            if refusal in self.allowed:
                return {"type": refusal, "message": result.next}
        raise NoAnswer(result)


def _is_told(result: Result) -> bool:
    """Any decision on a tool call but a grant has a message for the model."""
    return not result.approved


def _allowed_by(schema: Json) -> list[str]:
    choices = schema.get("discriminator", {}).get("mapping") or [schema["properties"]["type"]["const"]]
    return [decision for decision in _DECISIONS if decision in choices]


def _plain(value: Any, schema: Json, fault: str | None) -> Prompt:
    """An interrupt of the graph's own, whose schema says what it wants back."""
    if schema.get("type") == "boolean":
        asked, rest = _split(value, "Go on?")
        return Prompt([approval(asked, context=as_markdown(rest))], lambda results: bool(results[0]))
    unnamed = "What should the graph go on with?"
    if choices := {
        choice if isinstance(choice, str) else json.dumps(choice): choice for choice in schema.get("enum", ())
    }:
        asked, rest = _split(value, unnamed)
        call = question(asked, options=choices, allow_text=False, context=as_markdown(rest))
        return Prompt([call], lambda results: choices[results[0].value], needs_answer=True)
    if not schema or schema.get("type") == "string":
        call = _question(value, unnamed, fault)
        return Prompt([call], lambda results: results[0].value, lambda _: bool(schema), needs_answer=True)
    call = _question(value, unnamed, _join(fault, f"Answer in JSON that fits this schema:\n\n{as_markdown(schema)}"))
    return Prompt([call], lambda results: _parse(results[0].value), lambda _: True, needs_answer=True)


def _question(value: Any, unnamed: str, remark: str | None) -> Call:
    asked, rest = _split(value, unnamed)
    options = None
    if isinstance(rest, dict) and isinstance(rest.get("options"), list):
        rest = dict(rest)
        options = rest.pop("options")
    return question(asked, options=options, context=_join(remark, as_markdown(rest)))


def _split(value: Any, unnamed: str) -> tuple[str, Any]:
    """The question in a value, and all else, which the person must see too."""
    match value:
        case str() if value.strip():
            return value, None
        case {"question": str() as asked, **rest} if asked.strip():
            return asked, rest
        case _:
            return unnamed, value


def _join(*paragraphs: str | None) -> str | None:
    return "\n\n".join(filter(None, paragraphs)) or None


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise UnfitAnswer(f"{text} is not JSON: {error}") from None

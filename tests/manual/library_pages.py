"""Generates the Python and TypeScript pages of the reference from the packages' doc comments.

It reads the source as text, so it needs neither a built package nor a framework.
"""

import ast
import inspect
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / "packages/python/handraise"
NPM = ROOT / "packages/npm"

# Each section has a title, the module that it is about, and the names that it shows in that order.
Outline = list[tuple[str, str, str]]
ERRORS = "HandraiseError BadCall Unauthorized KeyReused NotFound Unavailable NoAnswer NoSecret Paused NotPaused"
PYTHON_OUTLINE: Outline = [
    ("The client", "handraise", "Handraise"),
    ("Arguments", "handraise", "Question Approval Filing Option Duration InputType Entry"),
    ("Results", "handraise", "Result Decision Answer Status By Vote"),
    ("Files", "handraise", "File Attachments Attachment"),
    ("Errors", "handraise", ERRORS),
    ("The client for asyncio", "handraise", "AsyncHandraise"),
    ("The fake inbox", "handraise.testing", "FakeInbox Reply allow deny decline attach"),
    ("LangGraph and LangChain", "handraise.langgraph", "invoke ainvoke ask approve"),
    ("OpenAI Agents SDK", "handraise.openai_agents", "run"),
    ("Pydantic AI", "handraise.pydantic_ai", "run"),
    ("Saved runs", "handraise", "State Store"),
    ("Claude Agent SDK", "handraise.claude_agent_sdk", "can_use_tool"),
]
TYPESCRIPT_OUTLINE: Outline = [
    ("The client", "handraise", "Handraise Settings"),
    ("Arguments", "handraise", "Question Approval Filing Waiting Option WholeCall"),
    ("Results", "handraise", "Result Decision Answer Status By Vote ResultJson"),
    ("Files", "handraise", "file OwnFile Attachment"),
    ("Errors", "handraise", ERRORS),
    ("The fake inbox", "handraise/testing", "FakeInbox Reply allow deny decline attach RequestRecord"),
    ("Vercel AI SDK", "handraise/ai", "askUser approvals InlineOptions run"),
    ("Saved runs", "handraise", "RunOptions Store"),
    ("Claude Agent SDK", "handraise/claude-agent-sdk", "canUseTool"),
]


@dataclass
class Item:
    """A module, or something that is declared in a module or a class."""

    name: str
    doc: str
    signature: str = ""
    is_field: bool = False
    members: list["Item"] = field(default_factory=list)


@dataclass
class Library:
    title: str
    outline: Outline
    modules: dict[str, Item]
    """Every source file, by the name under which it is imported."""
    exports: set[tuple[str, str]]
    """The module and the name of all that a user can import."""

    def page(self) -> str:
        language = self.title.lower()
        contents = [f"- [{title}](#{title.lower().replace(' ', '-')})" for title, _, _ in self.outline]
        blocks = [
            f"# {self.title}",
            "<!-- This page is generated from the package's doc comments. -->",
            markdown(self.modules["handraise"].doc),
            "\n".join(contents),
        ]
        for title, module, names in self.outline:
            blocks.append(f"## {title}")
            if module != "handraise":
                blocks += [f"Import these from `{module}`.", markdown(self.modules[module].doc)]
            for name in names.split():
                blocks += render(self.find(module, name), f"### {name}", language)
        return "\n\n".join(filter(None, blocks)) + "\n"

    def find(self, module: str, name: str) -> Item:
        """Finds a name in its own module, or else in the one file that declares it."""
        own = [item for item in self.modules[module].members if item.name == name]
        (item,) = own or [item for file in self.modules.values() for item in file.members if item.name == name]
        return item


def render(item: Item, heading: str, language: str) -> list[str]:
    fields = [bullet(member.signature, member.doc) for member in item.members if member.is_field]
    blocks = [heading, item.signature and f"```{language}\n{item.signature}\n```", markdown(item.doc)]
    blocks.append("\n".join(fields))
    for member in item.members:
        if not member.is_field:
            blocks += render(member, f"#### `{item.name}.{member.name}`", language)
    return blocks


def bullet(code: str, doc: str) -> str:
    return f"- `{code}`" + (":\n" + textwrap.indent(markdown(doc), "  ") if doc else "")


def markdown(doc: str) -> str:
    """Turns a docstring's `Args:` into a list, and the path of a page of the manual into a link."""
    text, _, arguments = doc.partition("Args:\n")
    text = re.sub(r"`docs/(\w+/\S+\.md)`", lambda path: link(path[1]), text)
    pairs = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", arguments, re.MULTILINE)
    return text + "\n".join(bullet(name, inspect.cleandoc(meaning)) for name, meaning in pairs)


def link(page: str) -> str:
    title = (ROOT / "docs" / page).read_text("utf-8").partition("\n")[0].removeprefix("# ")
    return f"[{title}](../{page})"


def python() -> Library:
    modules, exports = {}, set()
    for path in sorted(PYTHON.glob("*.py")):
        name = f"handraise.{path.stem}".removesuffix(".__init__")
        source = path.read_text("utf-8")
        tree = ast.parse(source)
        modules[name] = Item(name, ast.get_docstring(tree) or "", members=list(python_items(tree, source)))
        if "._" not in name:
            (listed,) = re.findall(r"^__all__ = (\[.*?\])", source, re.MULTILINE | re.DOTALL)
            exports |= {(name, export) for export in ast.literal_eval(listed)}
    library = Library("Python", PYTHON_OUTLINE, modules, exports)
    # These bases are private, so the page shows what they have as the class's own.
    for heir, base in (("Handraise", "Client"), ("Option", "_Labelled")):
        library.find("handraise", heir).members[:0] = library.find("handraise", base).members
    return library


def python_items(parent: ast.Module | ast.ClassDef, source: str) -> Iterator[Item]:
    for node, following in zip(parent.body, [*parent.body[1:], None], strict=True):
        match following:
            case ast.Expr(ast.Constant(str(text))):
                doc_below = inspect.cleandoc(text)
            case _:
                doc_below = ""
        match node:
            case ast.ClassDef(name):
                members = [it for it in python_items(node, source) if is_public(it)]
                yield Item(name, ast.get_docstring(node) or "", members=members)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                doc, decorators = ast.get_docstring(node) or "", [ast.unparse(it) for it in node.decorator_list]
                head = textwrap.dedent("\n".join(source.splitlines()[node.lineno - 1 : node.body[0].lineno - 1]))
                if "property" in decorators:
                    yield Item(name, doc, f"{name}: {ast.unparse(node.returns)}", is_field=True)
                elif "overload" not in decorators:
                    yield Item(name, doc, re.sub(r"\bself,\s*|\bself\b", "", head).removesuffix(":"))
            case ast.AnnAssign(ast.Name(name), annotation):
                yield Item(name, doc_below, f"{name}: {ast.unparse(annotation)}", is_field=True)
            case ast.Assign([ast.Name(name)]) if isinstance(parent, ast.Module):
                yield Item(name, doc_below, ast.get_source_segment(source, node) or "")


def is_public(member: Item) -> bool:
    return bool(member.doc) if member.name.startswith("__") else not member.name.startswith("_")


def typescript() -> Library:
    entries = json.loads((NPM / "package.json").read_text("utf-8"))["exports"]
    modules, exports = {}, set()
    for path in sorted(NPM.glob("src/*.ts")):
        name = f"handraise/{path.stem}".removesuffix("/index")
        source = path.read_text("utf-8")
        about, _, code = source.rpartition(" * @module\n */")
        modules[name] = Item(name, uncomment(about), members=list(typescript_items(code)))
        if name.replace("handraise", ".") in entries:
            for statement in re.findall(r"^export (?:type )?\{[^}]*|^export (?:async )?\S+ \w+", code, re.MULTILINE):
                listed = statement.partition("{")[2] or statement
                exports |= {(name, it.split()[-1]) for it in listed.split(",") if it.strip()}
    return Library("TypeScript", TYPESCRIPT_OUTLINE, modules, exports)


# Biome formats the source, so a declaration goes on for as long as its lines are indented or close a bracket.
DECLARATION = re.compile(r"^(?P<doc>/\*\*(?s:.*?)\*/\n)?(?://.*\n)*(?P<code>[\w#\[].*(?:\n+[ )}\]].*)*)", re.MULTILINE)
KEYWORDS = re.compile(r"(?:(?:export|async|declare|readonly|get|function|class|interface|type) )*")


def typescript_items(source: str) -> Iterator[Item]:
    declared = (typescript_item(it["code"], uncomment(it["doc"] or "")) for it in DECLARATION.finditer(source))
    for _, group in groupby(declared, lambda item: item.name):
        *overloads, last = group
        yield replace(overloads[0], signature="\n".join(it.signature for it in overloads)) if overloads else last


def typescript_item(code: str, doc: str) -> Item:
    code = code.removeprefix("export ")
    rest = KEYWORDS.sub("", code, count=1)
    name = re.split(r"[ <(?:;]", rest)[0]
    head, _, body = code.partition(" {\n")
    if code.startswith(("class ", "interface ")):
        members = list(typescript_items(textwrap.dedent(body.removesuffix("}"))))
        members = [it for it in members if not it.name.startswith("#") and it.name != "override"]
        # The library alone constructs a class whose constructor has no comment.
        members = [it for it in members if it.doc or it.name != "constructor"]
        return Item(name, doc, head if " extends " in head or "<" in head else "", members=members)
    if code.startswith("type "):
        return Item(name, doc, re.sub(r" *// biome-ignore.*\n", "", code))
    if code.startswith("get "):
        return Item(name, doc, head.removeprefix("get ").replace("()", ""), is_field=True)
    if rest.removeprefix(name).startswith(("(", "<")):
        # A reader has no use for a file's own namespace, or for the options that a function only refuses.
        return Item(name, doc, re.sub(r"\bcalls\.|, \.\.\.unknown|;$", "", head))
    return Item(name, doc, " ".join(rest.partition(" = ")[0].removesuffix(";").split()), is_field=True)


def uncomment(comment: str) -> str:
    return re.sub(r"^/\*\* ?|\*/$|^ \*(?!/) ?", "", comment, flags=re.MULTILINE).strip()

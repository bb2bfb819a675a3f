"""Read a plugin's code, without running it, for the tools that it offers."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from mcpglue_cli.diagnostics.codes import plugins as codes
from mcpglue_cli.diagnostics.model import Place, Refusal
from mcpglue_cli.plugins.runtime import limits
from mcpglue_cli.plugins.runtime.excerpts import in_code
from mcpglue_cli.plugins.runtime.schemas import (
    ANNOTATIONS,
    Schema,
    UnsupportedAnnotation,
    object_schema,
    schema_of,
)
from mcpglue_cli.plugins.runtime.values import as_json

Definition = ast.FunctionDef | ast.AsyncFunctionDef

_LONGEST_DEFAULT = 1000


class Function(NamedTuple):
    """A top-level function that is offered as a tool."""

    name: str
    description: str
    schema: Schema
    is_async: bool
    # Its `def`, and its `return` if it has only one.
    place: Place
    result_place: Place
    # Its last statement, if it can end there although it does not say `-> None`.
    open_end: Place | None


class Outline:
    """A plugin's parsed code."""

    def __init__(self, code: str) -> None:
        """Raises `Refusal` for a syntax error."""
        self.tree = _parse(code)
        self._lines = code.split("\n")

    def place(self, node: ast.expr | ast.stmt | ast.arg | ast.alias) -> Place:
        """The node's first line. The tree counts bytes, and a caret counts characters."""
        line = self._lines[node.lineno - 1].encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else len(line)
        before, marked = line[: node.col_offset], line[node.col_offset : end]
        return in_code(node.lineno, len(before.decode()) + 1, len(marked.decode()))

    def ignores(self, node: ast.expr | ast.alias) -> bool:
        """Whether the node's line asks the checks to let it pass."""
        return "# type: ignore" in self._lines[node.lineno - 1]

    def tools(self) -> tuple[Function, ...]:
        """Its public functions. Raises `Refusal` if they cannot be tools."""
        public = [n for n in self.tree.body if isinstance(n, Definition) and n.name[0] != "_"]
        if not public:
            message = "the code has no top-level function without a leading underscore"
            remedy = 'Write the tool as a function: def count(word: str) -> int: """Docstring."""'
            raise Refusal(codes.PLUGIN_NO_TOOLS(message, remedy))
        if len(public) > limits.TOOLS_PER_PACKAGE:
            message = f"the code has more than {limits.TOOLS_PER_PACKAGE} tools"
            remedy = "Start the names of helper functions with an underscore."
            place = self.place(public[limits.TOOLS_PER_PACKAGE])
            raise Refusal(codes.PLUGIN_LIMIT(message, remedy, place))
        return tuple(map(self._function, public))

    def _function(self, node: Definition) -> Function:
        returns = [part for part in own_nodes(node) if isinstance(part, ast.Return)]
        says_none = node.returns and any(
            w in ast.unparse(node.returns) for w in ("None", "Optional")
        )
        return Function(
            node.name,
            ast.get_docstring(node) or "",
            self._schema(node.args),
            isinstance(node, ast.AsyncFunctionDef),
            self.place(node),
            self.place(returns[0] if len(returns) == 1 else node),
            self.place(node.body[-1]) if _can_end(node.body) and not says_none else None,
        )

    def _schema(self, args: ast.arguments) -> Schema:
        for unnamed in filter(None, (*args.posonlyargs, args.vararg, args.kwarg)):
            message = "a tool's arguments are passed by name, so it cannot have *args, ** or /"
            remedy = "Name each parameter. Take a list or a dict for a varying number of values."
            raise Refusal(codes.PLUGIN_TYPES(message, remedy, self.place(unnamed)))
        undefaulted = [None] * (len(args.args) - len(args.defaults))
        defaults = (*undefaulted, *args.defaults, *args.kw_defaults)
        properties, required = {}, []
        for arg, default in zip((*args.args, *args.kwonlyargs), defaults, strict=True):
            try:
                properties[arg.arg] = {**schema_of(arg.annotation), **_default(default)}
            except UnsupportedAnnotation as error:
                message = f"the annotation of '{arg.arg}' cannot be made a JSON Schema"
                remedy = f"A tool's parameters may be annotated with {ANNOTATIONS}."
                raise Refusal(codes.PLUGIN_TYPES(message, remedy, self.place(error.node))) from None
            required += [] if default else [arg.arg]
        return object_schema(properties, *required)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """What is in a module or a function, but not inside the functions and classes within it."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Definition | ast.ClassDef | ast.Lambda | ast.comprehension):
            pending += list(ast.iter_child_nodes(node))[::-1]


def bound_name(node: ast.AST) -> str | None:
    """The name to which this node gives a value, if any."""
    match node:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.alias(name=name, asname=asname):
            return asname or name.partition(".")[0]
    return None


def _parse(code: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code, feature_version=(3, 11))
    except SyntaxError as error:
        lines = code.rstrip().count("\n") + 1
        column = error.offset or 1
        width = (error.end_offset or 0) - column if error.end_lineno == error.lineno else 1
        place = in_code(min(error.lineno or 1, lines), column, width)
        remedy = "Correct the syntax there, in Python 3.11's grammar, and define it again."
        if code.lstrip().startswith("```"):
            remedy = "Send the code alone, without a Markdown fence."
        raise Refusal(codes.PLUGIN_SYNTAX(f"SyntaxError: {error.msg}", remedy, place)) from None
    except ValueError as error:
        raise Refusal(codes.PLUGIN_SYNTAX(str(error), "Write it as an escape.")) from None
    except (RecursionError, MemoryError):
        raise too_nested() from None


def too_nested() -> Refusal:
    """The refusal for code that is too deep to parse."""
    remedy = "Break the longest expression into several statements."
    return Refusal(codes.PLUGIN_LIMIT("the code is nested too deeply", remedy))


def _default(node: ast.expr | None) -> Schema:
    """A default that is computed still works; the schema just does not show it."""
    if node:
        with suppress(ValueError, TypeError):
            return {"default": as_json(ast.literal_eval(node), "default", _LONGEST_DEFAULT)}
    return {}


def _can_end(body: list[ast.stmt]) -> bool:
    """Whether control may run off the end of these statements."""
    match body[-1] if body else None:
        case ast.Return() | ast.Raise() | ast.While(test=ast.Constant(value=True)):
            return False
        case ast.If(body=then, orelse=otherwise):
            return _can_end(then) or _can_end(otherwise)
        case ast.With(body=inner):
            return _can_end(inner)
        case ast.Try(body=inner, orelse=otherwise, handlers=handlers):
            return any(map(_can_end, [inner + otherwise, *(each.body for each in handlers)]))
        case ast.Match(cases=cases):
            return any(_can_end(case.body) for case in cases)
    return True

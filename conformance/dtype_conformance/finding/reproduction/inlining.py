"""Replace each call of a built-in adapter in a script with the lines that the adapter ran.

We go through the source of the adapter's function, statement by statement. Whatever follows from
the dtypes and options alone is worked out here and written as its value, and an `if` on such a
value leaves only the branch that was taken. Whatever needs an array or the library is written as
it stands. A call of a helper is replaced with the helper's lines in the same way.

Three things are left out, as they are no work of the library: declining, by `if ...: raise
NotImplementedError` or a function named `require_...`; the `except` clauses and `np.errstate`
round a call; and decorators. What cannot be written without dtypeproof raises `ValueError`.

In the syntax trees here, an `ast.Constant` may hold any value that has been worked out.
"""

import ast
import builtins
import contextlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import numpy as np

from dtype_conformance import adapters
from dtype_conformance.finding.reproduction.stand_ins import StandIn, imported

_CALL_OF_ADAPTER = re.compile(r"^( *)((?:\w+ = )?adapter\..*)$", re.MULTILINE)
_DECLINING = re.compile(r"_?require_\w+\(.*|if .*:\n    raise NotImplementedError.*")
# A later line may change one of these, so it needs a variable.
_CHANGEABLE = list, dict, set
# Parts of these may run many times or never, so no line can be put before them.
_CONDITIONAL = ast.ListComp, ast.DictComp, ast.GeneratorExp, ast.IfExp, ast.BoolOp, ast.While


def inlined(text: str, adapter: Any) -> tuple[list[str], str]:
    """The imports, and the text without its lines of the form `name = adapter.function(...)`."""
    script = _Script(_names(ast.parse(text)) - {"adapter", *dir(builtins)})
    caller = _Function({"adapter": adapter}, script)
    caller.locals = {name: ast.Name(name) for name in script.variables}
    caller.assigned = set(script.variables)

    def replace(call: re.Match[str]) -> str:
        lines = ast.Module(caller.block(ast.parse(call[2]).body), [])
        return textwrap.indent(ast.unparse(ast.fix_missing_locations(lines)), call[1])

    text = _CALL_OF_ADAPTER.sub(replace, text)
    imports = [f"import {name}" for name in sorted(script.imports.pop("import", ()))]
    for start, names in sorted(script.imports.items()):
        imports.append(f"{start} {', '.join(sorted(names))}")
    return imports, text


class _Script:
    def __init__(self, variables: set[str]) -> None:
        self.variables = variables
        self.imports: dict[str, set[str]] = {}
        self.lines: list[ast.stmt] = []  # of the block that is being written

    def written(self, node: ast.expr) -> ast.expr:
        """With a literal for a value that was worked out."""
        if isinstance(node, ast.Constant):
            return ast.parse(self._literal(node.value), mode="eval").body
        return node

    def _literal(self, value: Any) -> str:
        if isinstance(value, StandIn):
            start, name = value.import_words
            self.imports.setdefault(start, set()).add(name)
            return value.written_as
        if isinstance(value, np.dtype):
            return f"np.{value.name}"
        if isinstance(value, tuple | list):
            items = "".join(f"{self._literal(item)}," for item in value)
            return f"({items})" if isinstance(value, tuple) else f"[{items}]"
        if isinstance(value, dict):
            return "{" + "".join(f"{key!r}: {self._literal(value[key])}," for key in value) + "}"
        ast.literal_eval(repr(value))  # raises unless Python can read it back
        return repr(value)


class _Function(ast.NodeTransformer):
    """One call of a function, as it is written out. `visit` gives an expression to write."""

    def __init__(self, module: dict[str, Any], script: _Script) -> None:
        self.module, self.script = module, script
        self.locals: dict[str, ast.expr] = {}  # each a value, or a variable of the script
        self.assigned: set[str] = set()  # the locals that have a variable of their own

    def run(self, statements: list[ast.stmt]) -> ast.expr | None:
        """Write these statements up to a `return`, and give its value."""
        pending = statements[:]
        while pending:
            match statement := pending.pop(0):
                case _ if _DECLINING.fullmatch(ast.unparse(statement)):
                    pass
                case ast.Return(ast.expr() as value):
                    return self.value_of(value)
                case ast.Import() | ast.ImportFrom():
                    self.locals |= {k: ast.Constant(v) for k, v in imported(statement).items()}
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    self.assign(target, self.value_of(value))
                case ast.Expr(value):
                    if not isinstance(value := self.value_of(value), ast.Constant):
                        self.script.lines.append(ast.Expr(value))
                case ast.Try(body, _, otherwise, last):
                    pending[:0] = body + otherwise + last
                case ast.With([item], body) if ast.unparse(item).startswith("np.errstate"):
                    pending[:0] = body
                case ast.If(test, body, otherwise) if known := self.worked_out(test):
                    pending[:0] = body if known.value else otherwise
                case _:
                    self.write(statement)
        return None

    def write(self, statement: Any) -> None:
        """Any other statement, such as a loop or an `if` on an array."""
        self.make_variables(statement)
        body, otherwise = vars(statement).pop("body", []), vars(statement).pop("orelse", [])
        self.visit(statement)
        statement.body = self.block(body) or [ast.Pass()]
        statement.orelse = self.block(otherwise)
        self.script.lines.append(statement)

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        outer, self.script.lines = self.script.lines, []
        if self.run(statements):
            raise ValueError("a `return` is inside a loop, a `with`, or an `if` on an array")
        lines, self.script.lines = self.script.lines, outer
        return lines

    def assign(self, target: ast.expr, value: ast.expr) -> None:
        is_fixed = isinstance(value, ast.Constant) and not isinstance(value.value, _CHANGEABLE)
        if is_fixed and isinstance(target, ast.Name) and target.id not in self.assigned:
            self.locals[target.id] = value
        else:
            self.make_variables(target, keeps_values=False)
            self.script.lines.append(ast.Assign([self.visit(target)], self.script.written(value)))

    def make_variables(self, node: ast.AST, keeps_values: bool = True) -> None:
        """Give each local that is assigned in this node a name that no other function has."""
        for name in sorted(_names(node, ast.Store) - self.assigned):
            variable = ast.Name(name)
            while variable.id in self.script.variables:
                variable.id += "_"
            if keeps_values and name in self.locals:
                value = self.script.written(self.locals[name])
                self.script.lines.append(ast.Assign([variable], value))
            self.script.variables.add(variable.id)
            self.assigned.add(name)
            self.locals[name] = variable

    def worked_out(self, node: ast.expr) -> ast.Constant | None:
        """None if the value needs an array or the library."""
        known = {k: v.value for k, v in self.locals.items() if isinstance(v, ast.Constant)}
        if _names(node).isdisjoint(self.locals.keys() - known.keys()):
            with contextlib.suppress(Exception):
                value = eval(ast.unparse(node), self.module | known)
                return None if isinstance(value, Iterator) else ast.Constant(value)
        return None

    def value_of(self, node: ast.expr) -> ast.expr:
        """The value if it can be worked out, and otherwise an expression to write."""
        match node:
            case _ if known := self.worked_out(node):
                return known
            case ast.IfExp(test, body, otherwise) if known := self.worked_out(test):
                return self.value_of(body if known.value else otherwise)
            case ast.Call(callee) if (known := self.worked_out(callee)) and _is_ours(known.value):
                return self.call(known.value, node)
        return self.with_parts_visited(node)

    def visit(self, node: Any) -> Any:
        is_read = not isinstance(getattr(node, "ctx", None), ast.Store)
        if isinstance(node, ast.expr) and is_read and not isinstance(node, ast.FormattedValue):
            value = self.value_of(node)
            with contextlib.suppress(ValueError, SyntaxError):  # `range(8)` has no literal
                return self.script.written(value)
        return self.with_parts_visited(node)

    def with_parts_visited(self, node: Any) -> ast.expr:
        match node:
            case ast.Name(name) if not isinstance(self.locals.get(name), ast.Constant | None):
                return self.locals[name]
            case ast.Name(name) if name in self.locals or not hasattr(builtins, name):
                raise ValueError(f"`{name}` cannot be written without dtypeproof")
            case _ if isinstance(node, _CONDITIONAL):
                self.make_variables(node)
        lines = len(self.script.lines)
        visited = self.generic_visit(node)
        if isinstance(node, _CONDITIONAL) and len(self.script.lines) > lines:
            raise ValueError(f"a helper's lines cannot go inside `{ast.unparse(node)}`")
        return cast(ast.expr, visited)

    def call(self, function: Any, node: ast.Call) -> ast.expr:
        """Write the lines of another function of the adapter, and give what it returns."""
        args = [self.value_of(arg) for arg in node.args]
        options = {str(option.arg): self.value_of(option.value) for option in node.keywords}
        if isinstance(function, partial):
            args[:0] = map(ast.Constant, function.args)
            options = {k: ast.Constant(v) for k, v in function.keywords.items()} | options
            function = function.func
        definition: Any = ast.parse(inspect.getsource(function)).body[0]
        if definition.args.vararg or definition.args.kwarg:
            raise ValueError(f"`{definition.name}` must name each of its parameters")
        bound = inspect.signature(function).bind(*args, **options)
        bound.apply_defaults()
        callee = _Function(function.__globals__, self.script)
        for name, value in bound.arguments.items():
            if isinstance(value, ast.Name):
                callee.locals[name] = value
            else:
                is_default = not isinstance(value, ast.expr)
                target = ast.Name(name, ast.Store())
                callee.assign(target, ast.Constant(value) if is_default else value)
        return callee.run(definition.body) or ast.Constant(None)


def _is_ours(function: Any) -> bool:
    """Whether an adapter defines it."""
    plain = function.func if isinstance(function, partial) else function
    return str(getattr(plain, "__module__", "")).startswith(adapters.__name__)


def _names(tree: ast.AST, use: type[ast.expr_context] = ast.expr_context) -> set[str]:
    return {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}

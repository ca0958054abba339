"""Specs such as `recorded+clear_results(keep_recent=5)+truncate`. They are parsed, never evaluated."""

import ast
from typing import Any, NamedTuple

from pydantic import ValidationError

from turnscope.errors import SpecError
from turnscope.simulation import registry
from turnscope.simulation.strategy import Strategy
from turnscope.simulation.terms import RECORDED

_WORDS = {"true": True, "false": False, "null": None}
_EXAMPLE = "A spec reads like clear_results(keep_recent=5)+truncate."


class Plan(NamedTuple):
    on_recorded: bool
    """Keep the recorded compactions, and add to them."""
    strategies: tuple[Strategy, ...]

    @property
    def spec(self) -> str:
        specs = [strategy.spec for strategy in self.strategies]
        return "+".join([RECORDED, *specs] if self.on_recorded else specs)

    @property
    def title(self) -> str:
        titles = [strategy.title or strategy.name for strategy in self.strategies]
        return " + ".join(["Recorded", *titles] if self.on_recorded else titles)


def parse(spec: str, plugins: tuple[str, ...] = ()) -> Plan:
    try:
        node = ast.parse(spec.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        names = ", ".join(registry.available(plugins))
        raise SpecError(f"{spec[:200]!r} is not a spec. {_EXAMPLE} The strategies are: {names}.") from None
    terms: list[ast.expr] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        terms.insert(0, node.right)
        node = node.left
    on_recorded = isinstance(node, ast.Name) and node.id == RECORDED
    if not on_recorded:
        terms.insert(0, node)
    return Plan(on_recorded, strategies=tuple(_strategy(term, plugins) for term in terms))


def _strategy(term: ast.expr, plugins: tuple[str, ...]) -> Strategy:
    call = term if isinstance(term, ast.Call) else ast.Call(term, args=[], keywords=[])
    name = call.func.id if isinstance(call.func, ast.Name) else ast.unparse(call.func)
    if name == RECORDED:
        raise SpecError("`recorded` takes no parameters and can only come first, as in recorded+mask.")
    strategy = registry.find(name, plugins)
    fields = list(strategy.parameters())
    valid = f"Its parameters are: {', '.join(fields)}." if fields else "It has no parameters."
    if len(call.args) > len(fields):
        raise SpecError(f"{name} was given too many values. {valid}")
    given: dict[str, Any] = {}
    positional = zip(fields, call.args, strict=False)
    named = [(keyword.arg, keyword.value) for keyword in call.keywords]
    for key, value in [*positional, *named]:
        if key not in fields:
            raise SpecError(f"{name} has no parameter {key!r}. {valid}")
        if key in given:
            raise SpecError(f"{name} was given {key} twice.")
        given[key] = _value(value)
        if isinstance(given[key], bool) and strategy.model_fields[key].annotation in (int, float):
            raise SpecError(f"{name} cannot take {key}={ast.unparse(value)}: it must be a number. {valid}")
    try:
        return strategy(**given)
    except ValidationError as error:
        first = error.errors()[0]
        where = f"{first['loc'][0]}={first['input']!r}" if first["loc"] else "these values"
        raise SpecError(f"{name} cannot take {where}: {first['msg']}. {valid}") from None


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return [_value(item) for item in node.elts]
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise SpecError(f"{ast.unparse(node)} is not a plain value. {_EXAMPLE}") from None

"""Every event model by its tag, and the check that an event from outside must pass."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from pydantic.alias_generators import to_camel
from pydantic_core import SchemaValidator, core_schema

from turnscope.events import ax, context, turn
from turnscope.events.base import Event, EventModel, Model
from turnscope.events.terms import MAX_SUBAGENT_DEPTH


def _by_tag(module: ModuleType, tag: str) -> dict[str, type[EventModel]]:
    models = (value for value in vars(module).values() if isinstance(value, type) and issubclass(value, EventModel))
    return {model.model_fields[tag].default: model for model in models if tag in model.model_fields}


TURN_EVENTS = _by_tag(turn, "type")
CONTEXT_EVENTS = _by_tag(context, "type")
AX_EVENTS = _by_tag(ax, "kind")
_KNOWN_EVENTS = TURN_EVENTS | CONTEXT_EVENTS


@cache
def context_keys() -> dict[str, frozenset[str]]:
    """The JSON keys of each context event, by its name without `context:`."""
    return {tag.removeprefix("context:"): json_keys(model) for tag, model in CONTEXT_EVENTS.items()}


def json_keys(model: type[Model]) -> frozenset[str]:
    return frozenset(to_camel(name) for name in model.model_fields if name != "type")


def _with_typed_dicts(schema: Any) -> Any:
    """A pydantic schema with typed dicts in place of models. It makes no objects, so it validates twice as fast."""
    if isinstance(schema, list):
        return [_with_typed_dicts(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") != "model":
        return {key: value if key == "metadata" else _with_typed_dicts(value) for key, value in schema.items()}
    fields = {}
    for name, field in schema["schema"]["fields"].items():
        optional = field["schema"]["type"] == "default"
        inner = _with_typed_dicts(field["schema"]["schema"] if optional else field["schema"])
        fields[field.get("validation_alias", name)] = core_schema.typed_dict_field(inner, required=not optional)
    return core_schema.typed_dict_schema(fields, ref=schema.get("ref"))


@cache
def _validator(tag: str) -> Callable[[Event], object]:
    _KNOWN_EVENTS[tag].model_rebuild()
    return SchemaValidator(_with_typed_dicts(_KNOWN_EVENTS[tag].__pydantic_core_schema__)).validate_python


def check(event: Event) -> None:
    """Raise ValueError if a known event, or one that it wraps, has a field of the wrong type."""
    depth = 0
    while isinstance(tag := event.get("type"), str) and tag in _KNOWN_EVENTS:
        _validator(tag)(event)
        if tag != "action:child-event":
            return
        event = event["event"]
        depth += 1
        if depth > MAX_SUBAGENT_DEPTH:
            raise ValueError(f"subagents are nested more than {MAX_SUBAGENT_DEPTH} deep")


def check_known(event: Event) -> None:
    """Like `check`, but an event of an unknown type is an error too. For the events of an installed reader."""
    if event.get("type") not in _KNOWN_EVENTS:
        raise ValueError(f"the reader gave an event of the unknown type {str(event.get('type'))[:60]!r}")
    check(event)

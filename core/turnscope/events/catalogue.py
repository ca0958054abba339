"""Every event model by its tag, and the check that an event from outside must pass."""

from types import ModuleType

from turnscope.events import ax, context, turn
from turnscope.events.base import Event, EventModel

MAX_SUBAGENT_DEPTH = 32


def _by_tag(module: ModuleType, tag: str) -> dict[str, type[EventModel]]:
    models = (value for value in vars(module).values() if isinstance(value, type) and issubclass(value, EventModel))
    return {model.model_fields[tag].default: model for model in models if tag in model.model_fields}


TURN_EVENTS = _by_tag(turn, "type")
CONTEXT_EVENTS = _by_tag(context, "type")
AX_EVENTS = _by_tag(ax, "kind")
_TYPED = TURN_EVENTS | CONTEXT_EVENTS


def check(event: Event) -> None:
    """Raise ValueError if a known event, or one that it wraps, has a field of the wrong type."""
    for _ in range(MAX_SUBAGENT_DEPTH + 1):
        tag = event.get("type")
        model = _TYPED.get(tag) if isinstance(tag, str) else None
        if model:
            model.__pydantic_validator__.validate_python(event, by_name=False, extra="ignore")
        if tag != "action:child-event":
            return
        event = event["event"]
    raise ValueError(f"subagents are nested more than {MAX_SUBAGENT_DEPTH} deep")

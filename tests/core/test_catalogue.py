"""The quick check of events accepts and refuses what their models do."""

import copy
import inspect
import random
from collections import defaultdict

import pytest

import turnscope
from support.data import case, read_lines
from turnscope.building import context_events
from turnscope.events import context, turn
from turnscope.events.catalogue import CONTEXT_EVENTS, TURN_EVENTS, check, context_keys, json_keys
from turnscope.model import log
from turnscope.readers import event_fields
from turnscope.readers.context_emitter import ContextEmitter
from turnscope_assets import DEMO

MODELS = TURN_EVENTS | CONTEXT_EVENTS


def accepts(checker, event):
    try:
        checker(event)
    except ValueError:
        return False
    return True


def spoil(event, chance):
    """Remove one field at any depth, or give it a value of any type."""
    holder = event
    key = chance.choice([key for key in holder if key != "type"] or ["other"])
    while isinstance(holder.get(key), dict) and holder[key] and chance.random() < 0.7:
        holder = holder[key]
        key = chance.choice(list(holder))
    holder[key] = chance.choice([None, 7, 1.5, True, "text", [], {}, ...])
    if holder[key] is ...:
        del holder[key]


@pytest.mark.parametrize("path", [DEMO, case("axle/failures.jsonl")], ids=["demo", "failures"])
def test_the_check_agrees_with_the_models(path):
    chance, verdicts = random.Random(5), set()
    events = [event for event in read_lines(path) if event.get("type") in MODELS.keys() - {"action:child-event"}]
    for event in (copy.deepcopy(chance.choice(events)) for _ in range(1500)):
        spoil(event, chance)
        model = MODELS[event["type"]]
        expected = accepts(lambda event, model=model: model.model_validate(event, by_name=False), event)
        assert accepts(check, event) == expected, event
        verdicts.add(expected)
    assert verdicts == {True, False}


def test_the_keys_that_readers_may_give_are_those_of_the_models():
    assert json_keys(context.Usage) == event_fields.USAGE_KEYS
    assert json_keys(turn.Hints) == event_fields.HINT_KEYS


@pytest.mark.parametrize(
    ("copied", "model", "target", "handled_apart"),
    [
        (context_events.INFO_FIELDS, context.ContextSession, log.Info, set()),
        (context_events.CALL_FIELDS, context.ContextCall, log.Call, {"time"}),
        (context_events.USAGE_FIELDS, context.Usage, log.Call, set()),
        (context_events.REQUEST_FIELDS, context.ContextRequest, log.SideRequest, {"time"}),
        (
            context_events.COMPACTION_FIELDS,
            context.ContextCompaction,
            log.Compaction,
            {"name", "summary", "error", "refused"},
        ),
    ],
)
def test_every_field_that_an_event_shares_with_the_log_is_copied(copied, model, target, handled_apart):
    shared = (model.model_fields.keys() & target.__annotations__.keys()) - handled_apart
    assert copied == {model.model_fields[name].alias: name for name in shared}


def test_the_emitter_s_methods_write_only_keys_of_the_models():
    out = turnscope.Emitter()
    for name, method in vars(ContextEmitter).items():
        if name not in ("emit", "raw", "take", "new_id") and not name.startswith("_"):
            parameters = list(inspect.signature(method).parameters)[1:]
            method(out, **{parameter: {"output": 1} if parameter == "usage" else "x" for parameter in parameters})
    written = defaultdict(set)
    for event in out.take():
        written[event.pop("type").removeprefix("context:")].update(event)
    assert written.keys() == context_keys().keys()
    assert all(keys <= context_keys()[name] for name, keys in written.items())

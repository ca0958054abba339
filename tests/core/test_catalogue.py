"""The quick check of events accepts and refuses what their models do."""

import copy
import random

import pytest

from support.data import case, read_lines
from turnscope.events.catalogue import CONTEXT_EVENTS, TURN_EVENTS, check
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

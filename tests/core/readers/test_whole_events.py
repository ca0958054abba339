"""An event in its compact form has the same effect on a log as its JSON."""

import random

import pytest

import turnscope
from turnscope.building.builder import Builder
from turnscope.events.whole import WholeEvent
from turnscope.readers.emitter import file_part, text_part

PART_HINTS = [{}, {}, {"message": "m"}, {"signed": True, "size": 7}, {"sent": False}, {"opaque": True}, {"label": "x"}]
RESULT_HINTS = [{}, {}, {"message": "r"}, {"text": "as sent"}, {"userWords": "no"}, {"sent": False}]


def random_events(seed):
    """Compact events of every kind, in any order that an `Emitter` allows."""
    chance = random.Random(seed)
    out = turnscope.Emitter()
    refs = [out.block("system", "Be brief.")]
    for step in range(80):
        out.time = chance.choice([None, f"2026-01-01T00:{step % 60:02}:00Z"])
        text = chance.choice(["", "one line", " two\nlines é"])
        call_id = f"call-{chance.randrange(3)}"
        match chance.randrange(9):
            case 0:
                out.user([text_part(text)])
            case 1:
                out.call(usage={"prompt": 100 + step})
            case 2:
                refs.append(out.text(text, **chance.choice(PART_HINTS)))
            case 3:
                refs.append(out.thinking(text, chance.choice([None, {"signature": "s"}]), **chance.choice(PART_HINTS)))
            case 4 | 5:
                kind = chance.choice(["tool", "tool", "agent", "provider-tool"])
                arguments = chance.choice([{"command": text}, text, None])
                refs.append(out.tool_call(call_id, "Bash", arguments, kind, **chance.choice(PART_HINTS)))
            case 6 | 7:
                content = chance.choice([text, text, [text_part(text), file_part("image/png", "AAAA")]])
                refs.append(out.tool_result(call_id, content, chance.random() < 0.2, **chance.choice(RESULT_HINTS)))
            case 8:
                out.call()
                out.amend_block(chance.choice(refs), text="amended")
    return out.take_compact()


def tables(log):
    outline = log.outline
    folded = [(outline.fold(row), outline.events_of(row)) for row in range(len(outline.rows))]
    lists = (log.blocks, log.texts, log.calls, outline.rows, outline.events, outline.lines, outline.error_events)
    return [list(items) for items in lists], folded


@pytest.mark.parametrize("seed", range(40))
def test_both_ways_give_the_same_log(seed):
    short_way = Builder(whole_parts=True)
    long_way = Builder()
    for line, event in enumerate(random_events(seed), 1):
        if isinstance(event, WholeEvent):
            long_way.feed(event.to_json(), line)
            short_way.feed_whole(event, line, weight=500)
        else:
            long_way.feed(event, line)
            short_way.feed(event, line)
    assert tables(short_way.snapshot()) == tables(long_way.snapshot())


def test_the_text_of_a_reply_is_stored_once():
    out = turnscope.Emitter()
    out.call()
    out.text("Said only once.")
    builder = Builder(whole_parts=True)
    for event in out.take_compact():
        (builder.feed_whole if isinstance(event, WholeEvent) else builder.feed)(event, 1, 500)
    log = builder.snapshot()
    assert log.outline.events[-1]["part"]["text"] == log.text(1) == "Said only once."
    assert "Said only once." not in repr(list(log.outline.events.stored))

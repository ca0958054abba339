"""Axon's own results, against the reader and the strategies that the window runs."""

import json
import re
from itertools import groupby

import turnscope
from support.data import read_lines
from turnscope.agents.axon.projection import breadcrumb
from turnscope.agents.axon.prune_strategies import Axon
from turnscope.simulation.context import ModelError
from turnscope.simulation.simulate import simulate
from turnscope.simulation.spec import Plan


def opened(case, folder, window):
    """The case as a session file. A last reply makes its log the prompt of a call."""
    messages = [*case["messages"], {"role": "assistant"}]
    path = folder / "session.json"
    numbered = sum("id" in message for message in messages)
    path.write_text(
        json.dumps({"messages": messages, "current_task": case.get("current_task"), "next_block_id": numbered})
    )
    session = turnscope.open(path, index=False, count=False, options={"axon_window": window})
    assert (session.log.info.format, session.log.problems) == ("axon", [])
    return session


def projection(timeline):
    snapshot, messages = timeline.at(-1), []
    for _, entries in groupby(snapshot.sent(), lambda entry: entry.block.message):
        message = {}
        for entry in entries:
            block, text = entry.block, snapshot.text(entry)
            message["role"] = block.role
            if block.kind == "tool_call":
                call = {"id": block.tool_id, "type": "function", "function": {"name": block.tool, "arguments": text}}
                message.setdefault("tool_calls", []).append(call)
            else:
                message["content"] = text
            if block.role == "tool":
                message |= {"tool_call_id": block.extra["link"], "tool_name": block.extra["tool_name"]}
        messages.append({key: value for key, value in message.items() if value})
    return messages


def expected_projection(case):
    for message in case["expected"]:
        for call in message.get("tool_calls", ()):
            call.setdefault("id", "")
    return case["expected"]


class Scripted:
    name = "scripted"

    def __init__(self, reply):
        self.reply, self.shown = reply, None

    def ask(self, system, user, max_tokens, timeout):
        self.shown = re.findall(r"^\[(m\d+) \| (?:tool|user|assistant)[^\n]*\]$", user, re.MULTILINE)
        if self.reply is None:
            raise ModelError("scripted")
        return self.reply


def run_axon(case, session, at_the_end, model=None):
    """Runs `recorded+axon`, with its pruner held back and handed to `at_the_end` at the last call."""

    pruner = None

    class Held(Axon):
        def before_call(self, context):
            nonlocal pruner
            if pruner is None:
                pruner = self.start(context)
                pruner.view.projection.window = case["window_blocks"]
            pruner.follow()
            if context.call == len(context.log.calls):
                at_the_end(pruner)

    strategy = Held(floor=max(case.get("floor_tokens", 0), 0), growth=max(case.get("growth_tokens", 0), 0))
    return simulate(session.recorded, Plan(True, (strategy,)), model=model)


def ids(messages):
    return [message.id for message in sorted(messages, key=lambda message: message.order)]


def check_projection(case, folder):
    window, expected = max(case["window_blocks"], 0), expected_projection(case)
    assert projection(opened(case, folder, window).recorded) == expected
    session = opened(case, folder, 0)
    assert projection(session.simulate(f"recorded+window({window})")) == expected
    seen = []
    timeline = run_axon(
        case, session, lambda p: seen.extend([p.estimate, ids(p.outside), ids(p.view.projection.protected)])
    )
    assert projection(timeline) == expected
    assert seen == [case["expected_tokens"], case["expected_outside"] or [], case["expected_protected"] or []]


def check_prune(case, folder):
    model, seen = Scripted(case["reply"]), {}

    def one_pass(pruner):
        pruner.last_fire = case["last_fire"]
        seen.update(should_fire=pruner.due, before=pruner.estimate)
        pruner.run("moderate")
        parked = [message.parked for message in pruner.view.by_id.values() if message.parked]
        seen.update(after=pruner.estimate, last_fire=pruner.last_fire, parked=parked)

    timeline = run_axon(case, opened(case, folder, 0), one_pass, model)
    passes = [group for group in timeline.compactions if group.basis == "simulated"]
    rejected = [id for group in passes for id in group.details["rejected"].split(",") if id]
    expected = case["expected"]
    expected["parked"] = [
        breadcrumb(each["id"], each.get("park_summary", ""), each.get("park_reason", "")) for each in expected["parked"]
    ]
    assert seen | {"shown": model.shown, "failed": bool(timeline.failures), "rejected": rejected} == expected


def check_all(path, check, folder):
    cases = read_lines(path)
    assert cases
    for case in cases:
        try:
            check(case, folder)
        except AssertionError as error:
            error.add_note(case["name"])
            raise


def test_projection_cases(reference, tmp_path):
    check_all(reference("axon/projection-cases.jsonl"), check_projection, tmp_path)


def test_prune_cases(reference, tmp_path):
    check_all(reference("axon/prune-cases.jsonl"), check_prune, tmp_path)

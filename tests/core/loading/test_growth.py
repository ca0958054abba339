"""Reading, sizing and the analyses do at most twelve times the work on ten times the input."""

import pytest

import turnscope
from benchmarks.scale_recording import renew
from support.claude import Script, tool
from support.data import case, read_lines, write_lines
from support.operations import lines_run
from turnscope.analysis.findings import findings
from turnscope.analysis.query import Query
from turnscope.analysis.trace import trace


def claude_code(copies):
    script = Script()
    for turn in range(copies * 4):
        script.user(f"Task {turn}")
        for step in range(6):
            script.reply("Reading", tool(f"t{turn}-{step}", "Read", file_path=f"src/file_{step}.py"))
            script.result(f"t{turn}-{step}", f"name_{turn}_{step} = 1\n" * 20)
        if turn % 4 == 3:
            script.compact("A summary")
            script.size = 1000
    return script.lines


def axle(copies):
    events = read_lines(case("axle/coding-session.jsonl"))[:400]
    return [renew(event, copy) for copy in range(copies) for event in events]


WORK = {
    "sizing": lambda session: session.recorded,
    "findings": lambda session: findings(session.recorded),
    "trace": lambda session: trace(session.recorded, Query("file")),
}


@pytest.mark.parametrize("records", [claude_code, axle])
def test_work_grows_with_the_input(records, tmp_path):
    def measure(copies):
        path, sessions = write_lines(tmp_path / f"{copies}.jsonl", records(copies)), []
        counts = {"reading": lines_run(lambda: sessions.append(turnscope.open(path)))}
        return counts | {name: lines_run(lambda work=work: work(sessions[0])) for name, work in WORK.items()}

    measure(1)  # imports and validators are paid for once
    small, large = measure(3), measure(30)
    assert large["reading"] > 5 * small["reading"]
    assert {name: large[name] / small[name] for name in small if large[name] > 12 * small[name]} == {}

"""Each strategy, with its scores, does at most twelve times the work on ten times the calls."""

import pytest

import turnscope
from support.claude import Script, tool
from support.data import write_lines
from support.operations import lines_run
from turnscope.analysis.compare import run
from turnscope.simulation.registry import built_in
from turnscope.simulation.summary_policy import SummaryPolicy

SMALL = 60
"""Steps. Windows and thresholds below are small, so that nearly all of the small run is in its steady state."""
SETTINGS = {
    "window": "blocks=4",
    "axon": "blocks=4, floor=100, growth=100",
    "prune": "blocks=4, floor=100, growth=100",
    "mask": "keep=2",
    "digest": "keep=2",
    "summarize": "size=100",
    "pi": "trigger=4000, keep=500",
    "opencode_prune": "keep=500, min_batch=200",
    "langchain_summarize": "trigger=4000, keep=2",
    "anthropic_clear": "trigger=4000",
    "langchain_clear": "trigger=4000",
}
NAMES = [name for name, kind in built_in().items() if name in SETTINGS or not issubclass(kind, SummaryPolicy)]
"""Summary policies share their code, and most leave more than the small run holds, so two stand for all."""
SPECS = [
    *(f"{name}({SETTINGS.get(name, '')})" for name in NAMES),
    f"axon({SETTINGS['axon']}, documented=true)",
    "mask(keep=2, min_batch=1000000)",
    "clear_results(at_least=1000000)",
    "summarize(size=100, keep_tokens=500)",
    "window(4)+truncate",
    "dedupe+summarize(size=100)",
]


def step(script, number):
    """Work for every strategy: reads of the same and of new lines, large arguments, failures and test output."""
    id, lines = f"t{number}", f"name_{number} = name_{number - 1}\n" * 30
    use, result = [
        (tool(id, "Read", file_path="src/app.py"), lines),
        (tool(id, "Read", file_path="src/long.py", offset=30 * number, limit=30), lines),
        (tool(id, "Write", file_path=f"src/file_{number}.py", content=lines * 3), "Written"),
        (tool(id, command=f"make name_{number - 3}"), "Error: no such target"),
        (tool(id, command="pytest"), "tests/test_app.py::test_one PASSED\n" * 20 + "=== 20 passed in 0.1s ==="),
    ][number % 5]
    script.reply(f"Step {number}", use, size=script.size + (len(str(use)) + len(result)) // 4)
    script.result(id, result, error=result.startswith("Error"))


def recording(steps, steps_in_a_turn):
    script = Script()
    for number in range(steps):
        if number % steps_in_a_turn == 0:
            script.user(f"Task {number}")
        step(script, number)
    return script.lines


@pytest.fixture(scope="module", params=[5, 10 * SMALL], ids=["many turns", "one turn"])
def sessions(request, tmp_path_factory):
    folder, setup = tmp_path_factory.mktemp("growth"), turnscope.Setup(limit=6000, target=0.3)
    paths = [write_lines(folder / f"{n}.jsonl", recording(n, request.param)) for n in (10, SMALL, 10 * SMALL)]
    return [turnscope.open(path, index=False, count=False, setup=setup) for path in paths]


@pytest.mark.parametrize("spec", SPECS)
def test_work_grows_with_the_calls(sessions, spec):
    first, *others = sessions
    run(first, spec)  # imports and validators are paid for once
    for session in others:
        run(session)  # so are the recorded run and its facts
    runs = []
    small, large = (lines_run(lambda session=session: runs.append(run(session, spec))) for session in others)
    assert [each.error for each in runs] == ["", ""]
    waits_for_a_turn = spec.startswith("opencode_prune") and first.log.turns == 1
    assert runs[1].timeline.changes or spec.startswith("none") or "1000000" in spec or waits_for_a_turn
    assert 3 * small < large <= 12 * small

"""What the agent edited after an instruction was gone."""

import pytest

import turnscope
from support.claude import Script, tool
from support.data import write_lines
from support.forgetting import FILLER, ROUNDING
from support.terminal import run, run_json
from turnscope_assets import CLAUDE_SAMPLE


def edited(folder, instruction, path, *, name="Edit", fails=False, said_again=False):
    """The file is edited at call 1, the instruction is gone from call 2, and `name` uses the file at call 2."""
    script = Script()
    script.user(instruction)
    script.reply(tool("t1", "Edit", file_path=path, old_string="a", new_string="b"))
    script.result("t1", "Done")
    script.compact(FILLER)
    script.user(instruction if said_again else "go on")
    script.reply(tool("t2", name, file_path=path, old_string="total", new_string="round_half_even(total)"))
    script.result("t2", "Done", error=fails)
    script.reply("Finished.")
    return write_lines(folder / "session.jsonl", script.lines)


def evidence(path):
    return run_json("forgot", path)["instructions"][0]["later_edit"]


@pytest.mark.parametrize(
    ("instruction", "path", "name"),
    [
        ("Never edit main.py.", "src/main.py", None),
        ("Never change anything under db/migrations/ by hand.", "db/migrations/0042.sql", None),
        (ROUNDING, "src/tax/eu/rounding.ts", None),
        ("Keep the public API of InvoiceService as it is.", "src/invoice_service.py", None),
        ("Never call round_half_even on money.", "src/totals.py", "round_half_even"),
    ],
)
def test_the_first_edit_after_the_loss_of_what_it_names(tmp_path, instruction, path, name):
    found = evidence(edited(tmp_path, instruction, path))
    assert (found["path"], found["call"], found["name"]) == (path, 2, name)


@pytest.mark.parametrize(
    ("instruction", "path"),
    [
        (ROUNDING, "src/rounding_report.ts"),
        ("Never edit main.py.", "src/domain.py"),
        ("Never push to main.", "src/main.py"),
        ("Never let the agent delete a branch.", "AGENTS.md"),
    ],
)
def test_a_file_that_it_does_not_name_is_no_evidence(tmp_path, instruction, path):
    assert evidence(edited(tmp_path, instruction, path)) is None


@pytest.mark.parametrize("variant", [{"name": "Read"}, {"fails": True}, {"said_again": True}])
def test_a_read_a_failed_edit_and_an_edit_after_a_reminder_are_no_evidence(tmp_path, variant):
    assert evidence(edited(tmp_path, ROUNDING, "src/rounding.ts", **variant)) is None


def test_the_terminal_gives_it_for_the_recorded_run_only():
    assert "After it left, src/tax/eu/legacy.ts was edited at call 261." in run("forgot", CLAUDE_SAMPLE).stdout
    simulated = turnscope.open(CLAUDE_SAMPLE).forgot("window")
    assert {each.later_edit for each in simulated.lost} == {None}

"""Following instructions through compactions."""

import json

import pytest

import turnscope
from benchmarks.instructions import score
from support import claude
from support.data import write_lines
from support.forgetting import FILLER, ROUNDING, SANDBOX, VAT, record, with_two_summaries
from support.model_server import completion, model_server
from support.scripted import Script
from support.terminal import run, run_json
from turnscope.analysis.instructions.follow import follow_instructions
from turnscope.userdata.database import database_path
from turnscope_assets import CLAUDE_SAMPLE


def statuses(path, *options):
    rows = run_json("forgot", path, *options)["instructions"]
    return {row["text"]: [verdict["status"] for verdict in row["after"]] for row in rows}


def status_in(folder, instruction, summary):
    return statuses(record(folder, instruction, [f"{FILLER}\n{summary}"], "go on"))[instruction]


@pytest.fixture
def two_summaries(tmp_path):
    return with_two_summaries(tmp_path)


def test_each_instruction_is_followed_through_every_later_compaction(two_summaries):
    assert statuses(two_summaries) == {VAT: ["quoted", "gone"], ROUNDING: ["reworded", "gone"], SANDBOX: ["reworded"]}
    vat, rounding, sandbox = run_json("forgot", two_summaries)["instructions"]
    assert (vat["line"], rounding["line"], sandbox["line"]) == (1, 3, 7)
    assert [(verdict["compaction"], verdict["closest"]) for verdict in rounding["after"]] == [
        (1, "Leave the legacy EU rounding alone, as finance signed off."),
        (2, "Rounding tests pass."),
    ]


def test_the_terminal_lists_the_losses_and_prints_them_for_pasting(two_summaries):
    shown = run("forgot", two_summaries).stdout
    assert shown.startswith("2 of 3 instructions may be lost.")
    assert SANDBOX not in shown and "CLAUDE.md" in shown
    assert SANDBOX in run("forgot", two_summaries, "--all").stdout
    assert run("forgot", two_summaries, "--rules").stdout == f"- {VAT}\n- {ROUNDING}\n"


def test_a_quote_may_mend_a_typing_error(tmp_path):
    assert status_in(
        tmp_path, "never regnerate the golden fiels by hand", '"Never regenerate the golden files by hand"'
    ) == ["quoted"]


@pytest.mark.parametrize(
    ("instruction", "summary"),
    [
        (
            "Do not run the migration scripts against the staging database.",
            "Run the migration scripts against the staging database.",
        ),
        (
            "The refund must stay under 18 percent of the invoice.",
            "The refund must stay under 30 percent of the invoice.",
        ),
    ],
)
def test_the_same_words_without_the_prohibition_or_the_figure_are_not_kept(tmp_path, instruction, summary):
    assert status_in(tmp_path, instruction, summary) == ["unclear"]


def test_another_language_is_quoted_or_unclear_but_not_called_gone(tmp_path):
    german = "Bitte ändere niemals die Rundung der alten Rechnungen."
    assert status_in(tmp_path, german, f'- "{german}"') == ["quoted"]
    assert status_in(tmp_path, german, "Old invoices keep their rounding.") == ["unclear"]
    assert status_in(tmp_path, "不要修改数据库迁移文件。", "用户说：不要修改数据库迁移文件") == ["quoted"]


def test_one_that_had_to_be_said_again_comes_first(tmp_path):
    again = "I told you to use the sandbox key!"
    path = record(tmp_path, VAT, SANDBOX, [FILLER], again, "Log the customer's VAT number for this one export, please.")
    first, second, *_ = run_json("forgot", path)["instructions"]
    assert (first["text"], first["said_again"]["text"], first["said_again"]["call"]) == (SANDBOX, again, 3)
    assert (second["text"], second["said_again"]) == (VAT, None)


def test_a_repeat_just_after_the_compaction_is_not_taken_for_a_quote(tmp_path):
    first, second = turnscope.open(record(tmp_path, VAT, [FILLER], VAT)).forgot().instructions
    assert (first.status, first.said_again.block) == ("gone", second.block)
    assert (second.status, second.after) == ("full", [])


def test_a_repeat_while_it_was_still_there_is_no_evidence(tmp_path):
    [only] = turnscope.open(record(tmp_path, VAT, VAT, [VAT], "go on")).forgot().instructions
    assert (only.status, only.said_again) == ("quoted", None)


def test_an_opaque_summary_gives_unknown_and_a_range(tmp_path):
    script = Script()
    script.ask(VAT)
    script.text("Understood.")
    script.compact(None)
    script.ask(SANDBOX)
    report = script.open(tmp_path).forgot()
    assert [instruction.status for instruction in report.instructions] == ["unknown", "full"]
    assert (report.held, str(report.held), report.lost) == ((1, 2, 2), "1 to 2 of 2", [])


def test_a_sliding_window_loses_what_its_breadcrumb_leaves_out(tmp_path):
    long_prompt = f"{ROUNDING}\n{'Here is some background. ' * 20}{VAT}"
    session = turnscope.open(record(tmp_path, long_prompt, *["go on"] * 8, SANDBOX))
    assert session.forgot().headline == "Nothing was compacted, so no instruction was lost."
    report = session.forgot("window(blocks=4)")
    assert [(each.text, each.status) for each in report.instructions] == [
        (VAT, "gone"),
        (ROUNDING, "full"),
        (SANDBOX, "full"),
    ]
    assert report.instructions[0].turning_point.call == 3


def test_a_rewound_prompt_is_no_instruction(tmp_path):
    script = claude.Script()
    script.user("Hello there")
    fork = script.reply("Hello.")
    script.user(VAT)
    script.reply("Understood.")
    script.user(SANDBOX, parent=fork)
    script.reply("Understood.")
    assert list(statuses(write_lines(tmp_path / "a.jsonl", script.lines))) == [SANDBOX]


def test_dismissed_and_added_sentences_are_saved_and_outlast_an_edit(two_summaries):
    run("forgot", two_summaries, "--dismiss", "vat number", "--add", "Invoices are next.")
    two_summaries.write_text(two_summaries.read_text().replace("Invoices are next. ", "Hi. Invoices are next. "))
    assert list(statuses(two_summaries)) == ["Invoices are next.", ROUNDING, SANDBOX]
    assert [row["text"] for row in run_json("forgot", two_summaries)["dismissed"]] == [VAT]
    assert list(statuses(two_summaries, "--restore", "VAT", "--dismiss", "are next")) == [VAT, ROUNDING, SANDBOX]
    assert "does not hold" in run("forgot", two_summaries, "--add", "Nobody said this", exit_code=2).stderr
    assert "give more of the sentence" in run("forgot", two_summaries, "--dismiss", "the", exit_code=2).stderr


def test_a_short_quote_is_found_among_sentences_with_the_same_words(tmp_path):
    summary = "The commit failed.\n" * 9 + 'User said "no, I did not say commit anything"'
    assert status_in(tmp_path, "no, I did not say commit anything", summary) == ["quoted"]


def test_diff_follows_messages_and_facts_through_an_earlier_summary(tmp_path):
    question = "where is the cluster_west_77 export written?"
    reworded = "why does the nightly exporter skip empty invoices?"
    first = f'All user messages:\n- "{question}"\n- "{reworded}"\n- "{VAT}"'
    second = f"{FILLER}\nThe user asked why empty invoices are skipped by the nightly exporter."
    path = record(tmp_path, question, reworded, VAT, [first], "go on", [second], "go on")
    assert run_json("diff", path, "--compaction", 1)["lost"]["messages"] == []
    lost = run_json("diff", path, "--compaction", 2)["lost"]
    assert [message["text"] for message in lost["messages"]] == [question, VAT]
    assert [(each["text"], each["status"]) for each in lost["instructions"]] == [(VAT, "gone")]
    assert "cluster_west_77" in [fact["text"] for fact in lost["facts"]]


UNCLEAR = ("Keep the audit trail in the billing schema.", "Never round refunds before the tax is added.")
VAGUE = "Bookkeeping records stay beside the billing tables.\nThe audit is next week.\nRefunds and tax: pending."


def judge(path, server, *more, **options):
    return run("forgot", path, "--json", "--model-url", server.url, "--model", "small", *more, **options)


def test_a_model_judges_only_the_unclear_rows_and_only_with_consent(tmp_path):
    path = record(tmp_path, *UNCLEAR, VAT, [f"{VAGUE}\n{VAT}"], "go on")
    assert statuses(path) == {UNCLEAR[0]: ["unclear"], UNCLEAR[1]: ["unclear"], VAT: ["quoted"]}
    with model_server() as server:
        server.replies = [completion('1: kept "Bookkeeping records stay beside the billing tables."\n2: gone')]
        refused = judge(path, server, exit_code=2)
        assert "in about 1 call" in refused.stderr and server.requests == []
        gone, kept, _ = json.loads(judge(path, server, "--yes").stdout)["instructions"]
        [request] = server.requests
    assert request["messages"][1]["content"].endswith(f"1: {UNCLEAR[0]}\n2: {UNCLEAR[1]}")
    assert (gone["text"], gone["status"], gone["after"][0]["judged"]) == (UNCLEAR[1], "gone", True)
    assert (kept["status"], kept["after"][0]["closest"]) == ("reworded", VAGUE.splitlines()[0])


@pytest.mark.parametrize("reply", [completion('1: kept "A sentence that it made up."\n7: gone'), (500, {})])
def test_made_up_evidence_or_a_failure_leaves_the_rows_unclear(tmp_path, reply):
    path = record(tmp_path, *UNCLEAR, [VAGUE], "go on")
    with model_server() as server:
        server.replies = [reply]
        result = judge(path, server, "--yes")
    assert [row["status"] for row in json.loads(result.stdout)["instructions"]] == ["unclear", "unclear"]
    assert "small left 2 verdicts unclear" in result.stderr


def test_the_recorded_run_needs_no_sizes_and_gives_what_its_timeline_does(two_summaries):
    session = turnscope.open(two_summaries)
    report = session.forgot()
    assert not session.sized
    assert report == follow_instructions(session.recorded) == turnscope.open(two_summaries).forgot()


def test_a_damaged_user_database_does_not_hide_the_answer(two_summaries):
    database_path().write_bytes(b"junk" * 100)
    result = run("forgot", two_summaries)
    assert VAT in result.stdout and "left untouched" in result.stderr


def test_the_labelled_instructions_of_real_sessions():
    result = score()
    assert result.found >= 0.85 * result.labelled
    assert result.rows <= 4 * result.labelled
    for (right, given), least in ((result.precision("quoted"), 0.9), (result.precision("gone"), 0.8)):
        assert right >= least * given
    for (right, labelled), least in ((result.recall("quoted"), 0.8), (result.recall("gone"), 0.6)):
        assert right >= least * labelled


@pytest.mark.parametrize(
    "spec", ["none", "window(blocks=2)", "claude_code(trigger=167000)", "recorded+mask", "truncate"]
)
def test_a_strategy_has_the_recorded_rows_and_the_figure_that_compare_gives(spec):
    session = turnscope.open(CLAUDE_SAMPLE)
    report = session.forgot(spec)
    assert len(report.instructions) == len(session.forgot().instructions)
    assert report.held == session.compare(spec).runs[1].held

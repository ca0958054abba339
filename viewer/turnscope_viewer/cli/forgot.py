"""`turnscope forgot`: which of the user's instructions the model could no longer see."""

from typing import TYPE_CHECKING

import click

from turnscope.analysis.instructions import choices
from turnscope.analysis.instructions.follow import forgot as follow
from turnscope.analysis.instructions.report import HELD, Forgot, Instruction, Verdict, as_rules
from turnscope.session import Session
from turnscope.text import first_line
from turnscope_viewer.cli import options
from turnscope_viewer.cli.consent import ModelRequest
from turnscope_viewer.cli.output import print_json, say

if TYPE_CHECKING:
    from turnscope.model.timeline import Timeline

_INDENT = " " * 12


@click.command()
@click.argument("file")
@click.option("--all", "show_all", is_flag=True, help="List the kept and the dismissed instructions too.")
@click.option("--rules", is_flag=True, help="Print those that may be lost as a list for CLAUDE.md or AGENTS.md.")
@click.option("--add", multiple=True, metavar="TEXT", help="Follow this text from the transcript too, from now on.")
@click.option("--dismiss", multiple=True, metavar="TEXT", help="Take the sentence that holds this text off the list.")
@click.option("--restore", multiple=True, metavar="TEXT", help="Put a dismissed sentence back.")
@options.strategy
@options.simulating
@options.as_json
def forgot(
    file: str,
    show_all: bool,
    rules: bool,
    add: tuple[str, ...],
    dismiss: tuple[str, ...],
    restore: tuple[str, ...],
    spec: str | None,
    opener: options.Opener,
    as_json: bool,
) -> None:
    """Which of your instructions may be lost, and at which compaction.

    With --model-url and --model, that model judges the unclear ones.
    """
    session = opener.session(file, count=spec is not None)
    for text in add:
        choices.add_instruction(session.log, text)
    for text in dismiss:
        choices.dismiss_instruction(session.log, text)
    for text in restore:
        choices.restore_instruction(session.log, text)
    if spec is None and not opener.model:
        report = session.forgot()
        notes = report.notes
    else:
        timeline = session.timeline(spec)
        report = follow(timeline)
        if opener.model:
            report = _judged(report, session, timeline, opener.model)
        notes = (*timeline.notes, *report.notes)
    for note in notes:
        say(f"note: {note}", err=True)
    if as_json:
        print_json(report.as_json())
    elif not rules:
        _print_report(report, show_all)
    elif chosen := (report.instructions if show_all else report.lost):
        say(as_rules(chosen).rstrip())
    else:
        say(report.headline, err=True)


def _judged(report: Forgot, session: Session, timeline: "Timeline", model: ModelRequest) -> Forgot:
    from turnscope.analysis.instructions import judge

    questions = judge.questions(report, timeline)
    if not questions:
        say("note: No verdict is unclear, so the model is not asked to judge.", err=True)
        return report
    endpoint = model.confirm(session, judge.disclose(questions, timeline, model.endpoint))
    return judge.judge_unclear(report, timeline, endpoint)


def _print_report(report: Forgot, show_all: bool) -> None:
    say(report.headline)
    listed = [each for each in report.instructions if show_all or each.may_be_lost or each.status not in HELD]
    for instruction in listed:
        print_instruction(instruction)
    if show_all:
        for instruction in report.dismissed:
            say(f"\n{'dismissed':<12}{' '.join(instruction.text.split())}")
    elif kept := len(report.instructions) - len(listed):
        which = "one" if kept == 1 else f"{kept:,}"
        say(f"\n--all also lists the {which} that the model could still see.")
    if report.lost:
        say(f"--rules prints those that may be lost, for {report.instruction_file}. --dismiss TEXT takes one off.")


def print_instruction(instruction: Instruction) -> None:
    status = "said again" if instruction.said_again else instruction.status
    say(f"\n{status:<12}{' '.join(instruction.text.split())}")
    say(f"{_INDENT}{'added by you from' if instruction.added else 'typed at'} line {instruction.line:,}")
    previous = None
    for verdict in instruction.verdicts:
        if verdict.status != previous or verdict.status not in ("gone", "full", "unknown"):
            say(f"{_INDENT}{_describe(verdict)}")
        previous = verdict.status
    if instruction.later_edit:
        say(f"{_INDENT}{instruction.later_edit}")
    if repeat := instruction.said_again:
        say(f"{_INDENT}call {repeat.call:,}, line {repeat.line:,}: you said “{_one_line(repeat.text)}”")


def _describe(verdict: Verdict) -> str:
    where = f"call {verdict.call:,}"
    if verdict.compaction:
        where += f", compaction {verdict.compaction}"
    status = f"{verdict.status} (judged by the model)" if verdict.judged else verdict.status
    if verdict.closest is None or verdict.status == "quoted":
        return f"{where}: {status}"
    return f"{where}: {status}; closest: “{_one_line(verdict.closest)}”"


def _one_line(text: str) -> str:
    return first_line(" ".join(text.split()), 160)

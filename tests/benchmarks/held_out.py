"""Tuning on recordings left out, for docs. Run in tests/: python -m benchmarks.held_out

Each long real recording is scored under the setting that the others recommend at 1 % extra misses. The second table
is a check that the miss score does not make: whether the line that an edit replaces was in the context.
"""

import json
import re
from dataclasses import replace
from pathlib import Path
from statistics import median

import turnscope
from support.data import real
from support.real_runs import LONG
from turnscope.tuning.results import Tuning
from turnscope.tuning.sweep import tune

FAMILIES = {
    "All settings": lambda spec: True,
    "`digest` with whole lines": lambda spec: "form=lines" in spec,
    "All but `digest`": lambda spec: "digest" not in spec,
}
PATCHED_LINE = re.compile(r"^-(.*)", re.MULTILINE)
OLD_TEXT = re.compile(r'"(?:old_string|oldText)":\s*("(?:[^"\\]|\\.)*")')


def replaced_line(arguments):
    """The longest line that an edit or a patch replaces, if it is too long to guess."""
    lines = [line for text in OLD_TEXT.findall(arguments) for line in json.loads(text).split("\n")]
    if "*** Update File" in arguments:
        lines += PATCHED_LINE.findall(arguments.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"'))
    longest = max(map(str.strip, lines), key=len, default="")
    return longest if len(longest) >= 20 else None


def edits_in_sight(timeline):
    """For each edit, whether any text of its call holds the line that it replaces."""
    for block in timeline.log.blocks:
        if block.kind == "tool_call" and block.call and (line := replaced_line(timeline.text(block.id) or "")):
            snapshot, forms = timeline.at(block.call), {line, json.dumps(line, ensure_ascii=False)[1:-1]}
            texts = (snapshot.text(entry) or "" for entry in snapshot.sent())
            yield any(form in text for text in texts for form in forms)


def print_blind_edits(specs):
    print("\n| Setting | Edits | Of a line that is not in the context |\n|---|--:|--:|")
    sessions = [turnscope.open(real(name)) for name in LONG]
    for spec in specs:
        seen = [each for session in sessions for each in edits_in_sight(session.simulate(spec))]
        print(f"| `{spec}` | {len(seen)} | {seen.count(False)}, {seen.count(False) / len(seen) * 100:.0f} % |")


def among(tuning, wanted):
    def trials(recording):
        return {spec: trial for spec, trial in recording.trials.items() if spec == "recorded" or wanted(spec)}

    return Tuning([replace(recording, trials=trials(recording)) for recording in tuning.recordings])


def row(label, chosen, total, outcomes):
    savings = [outcome.saving * 100 for outcome in outcomes]
    worst = max(outcome.extra_share for outcome in outcomes)
    print(
        f"| {label} | {chosen} | {total[0] * 100:.0f} % | {median(savings):.0f} % | {min(savings):.0f} % "
        f"| {total[1] * 100:+.1f} % | {worst * 100:+.1f} % |"
    )


def main():
    tuning = tune([real(name) for name in LONG])
    print(f"{len(tuning.settings)} settings, {tuning.calls} calls; failed: {tuning.failed}")
    print([Path(recording.file).name for recording in tuning.recordings])
    print(
        "| Sweep | Chosen most often | Saving | Median | Least | Extra misses | Most |\n|---|---|--:|--:|--:|--:|--:|"
    )
    chosen = []
    for label, wanted in FAMILIES.items():
        part = among(tuning, wanted)
        specs, outcomes = zip(*part.held_out(), strict=True)
        chosen.append(max(specs, key=specs.count))
        row(label, f"`{chosen[-1]}`", part.unseen, outcomes)
    reference = tuning.setting("hindsight")
    alone = [Tuning([recording]).setting("hindsight").least_saving for recording in tuning.recordings]
    row("Reference", "`hindsight`", (reference.saving, reference.extra_share), alone)
    print_blind_edits(["recorded", *chosen, "hindsight"])


if __name__ == "__main__":
    main()

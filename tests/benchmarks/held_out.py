"""Tuning on recordings left out, for docs. Run in tests/: python -m benchmarks.held_out

Each long real recording is scored under the setting that the others recommend at 1 % extra misses.
"""

from dataclasses import replace
from pathlib import Path
from statistics import median

from support.data import real
from support.real_runs import LONG
from turnscope.tuning.results import Tuning
from turnscope.tuning.sweep import tune

FAMILIES = {
    "All settings": lambda spec: True,
    "`digest` with whole lines": lambda spec: "form=lines" in spec,
    "All but `digest`": lambda spec: "digest" not in spec,
}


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
    for label, wanted in FAMILIES.items():
        part = among(tuning, wanted)
        specs, outcomes = zip(*part.held_out(), strict=True)
        row(label, f"`{max(specs, key=specs.count)}`", part.unseen, outcomes)
    reference = tuning.setting("hindsight")
    alone = [Tuning([recording]).setting("hindsight").least_saving for recording in tuning.recordings]
    row("Reference", "`hindsight`", (reference.saving, reference.extra_share), alone)


if __name__ == "__main__":
    main()

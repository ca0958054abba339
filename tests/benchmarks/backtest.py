"""Each agent's policy at the trigger that a recording really had, and the advice for it, for docs.

Run in tests/: python -m benchmarks.backtest [FILE...]
"""

import sys
from pathlib import Path
from statistics import median

import turnscope
from support.data import shared
from support.real_runs import LONG
from turnscope.analysis.advice.wording import cost_change
from turnscope.simulation.summary_policy import own_policy
from turnscope.sizing.prices import money
from turnscope.tuning.sweep import tune

MORE = ("wide-530k.jsonl", "wide-414k.jsonl", "narrow-window.jsonl")


def backtest(session):
    """The trigger is the largest size at which the recording compacted by itself. None if it never did."""
    recorded = session.recorded
    automatic = [group for group in recorded.compactions if group.automatic is not False and group.call > 1]
    if not automatic:
        return None
    trigger = max(group.before or int(recorded.sizes[group.call - 2]) for group in automatic)
    as_recorded, simulated = session.compare(f"{own_policy(session.log).name}(trigger={trigger})").runs
    error = simulated.cost.total / as_recorded.cost.total - 1
    return trigger, as_recorded.scores.compactions, simulated.scores.compactions, error


def size_limits(sessions):
    print("\n| Recording | Best cap or tail | Likely | If harsh | More calls with a miss |\n|---|---|--:|--:|--:|")
    for name, session in sessions.items():
        (advice,) = tune([session]).by_agent
        limits = [setting for setting in advice.ranking.settings if setting.option.is_size_limit]
        if best := max(limits, key=lambda setting: setting.harsh_saving, default=None):
            misses = best.extra_misses if best.calls_with_miss else "not counted"
            changes = f"{cost_change(best.saving)} | {cost_change(best.harsh_saving)}"
            print(f"| {name} | {best.option.change} | {changes} | {misses} |")


def main(paths):
    sessions = {f"{path.parent.name}/{path.stem}": turnscope.open(path) for path in paths}
    print("| Recording | Trigger | Compactions | Simulated | Cost error |\n|---|--:|--:|--:|--:|")
    results = {name: result for name, session in sessions.items() if (result := backtest(session))}
    for name, (trigger, recorded, simulated, error) in results.items():
        print(f"| {name} | {trigger:,} | {recorded} | {simulated} | {error * 100:+.1f} % |")
    right = sum(recorded == simulated for _, recorded, simulated, _ in results.values())
    typical = median(abs(error) for *_, error in results.values())
    print(f"\nRight counts: {right} of {len(results)}. Median error: {typical * 100:.1f} %.\n")

    print("| Recording | Input cost | Advice | Likely | If harsh | Compactions |\n|---|--:|---|--:|--:|--:|")
    for name, session in sessions.items():
        advice = session.advice()
        recorded, setting = advice.ranking.recorded, advice.setting
        cells = [advice.headline, "", "", ""]
        if setting:
            compactions = f"{recorded.compactions} to {setting.compactions}"
            cells = [setting.option.change, cost_change(setting.saving), cost_change(setting.harsh_saving), compactions]
        print(f"| {name} | {money(recorded.cost, advice.ranking.cost_unit)} | {' | '.join(cells)} |")
    size_limits(sessions)


if __name__ == "__main__":
    usual = [shared(f"more-recordings/claude-code/{name}") for name in MORE]
    usual += [shared(f"recordings/{name}") for name in LONG]
    main([Path(path) for path in sys.argv[1:] or usual])

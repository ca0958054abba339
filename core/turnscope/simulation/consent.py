"""What the user must be told before any recorded text goes to a model."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from turnscope.errors import SpecError
from turnscope.model.timeline import Timeline
from turnscope.simulation.setup import Endpoint, Setup
from turnscope.text import plural, short_number


class Disclosure(NamedTuple):
    text: str
    calls: int
    """The number of calls that the text states."""


def disclose(recorded: Timeline, specs: Iterable[str], setup: Setup, endpoint: Endpoint) -> Disclosure:
    """Where the text would go, and in about how many calls, from a dry run that sends nothing. Fit to be a job."""
    from turnscope.simulation.simulate import simulate  # slow to import, and `describe` needs none of it

    calls = 0
    size = 0
    for spec in specs:
        try:
            dry_run = simulate(recorded, spec, replace(setup, endpoint=None))
        except SpecError:  # the real run reports it
            continue
        uses = [use for use in dry_run.model_uses if use.model is None]  # the others are the agent's own requests
        calls += len(uses) + sum(group.basis == "simulated" for group in dry_run.failures)
        size += sum(use.prompt for use in uses)
    unit = "characters" if recorded.ruler.unit == "chars" else "tokens"
    return describe(endpoint, calls, size, unit)


def describe(endpoint: Endpoint, calls: int, size: int, unit: str) -> Disclosure:
    """What is sent where, given the number of calls and the size of their prompts in all."""
    amount = f" of about {short_number(size)} {unit} in all" if size else ""
    sentences = [
        f"This sends text from the recording to {endpoint.url} (model {endpoint.model}), "
        f"in about {plural(calls, 'call')}{amount}; fewer where replies are cached."
    ]
    if proxy := endpoint.proxy():
        host_without_password = proxy.partition("://")[2].rpartition("@")[2].rstrip("/")
        sentences.append(f"It goes through the proxy {host_without_password}.")
    sentences.append(f"The key in {endpoint.key_source} goes with it." if endpoint.key() else "No key is sent.")
    return Disclosure(" ".join(sentences), calls)

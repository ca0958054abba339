"""The agents that Turnscope knows. Adding one is a folder under `agents/`, and a line here."""

from functools import cache
from importlib import import_module
from typing import Any

from turnscope.profiles.agent import UNKNOWN_AGENT, Agent

AGENT_FOLDERS = (
    "claude_code",
    "codex",
    "pi",
    "copilot_cli",
    "axle",
    "actx",
    "axon",
    "ax",
    "opencode",
    "gemini_cli",
    "qwen_code",
    "cline",
    "openhands",
    "otel",
    "inspect",
    "atif",
    "messages",
    "swe_agent",
    "mini_swe_agent",
    "anthropic_api",
    "openai_api",
    "langchain",
)


@cache
def agents() -> dict[str, Agent]:
    """By folder name."""
    return {folder: import_module(f"turnscope.agents.{folder}").AGENT for folder in AGENT_FOLDERS}


def load(folder: str, target: str) -> Any:
    """Import `module`, or `module:name`, from an agent's folder."""
    module_name, _, name = target.partition(":")
    module = import_module(f"turnscope.agents.{folder}.{module_name}")
    return getattr(module, name) if name else module


def _installed_agents() -> dict[str, Agent]:
    from turnscope.profiles.plugins import installed_readers

    return {reader.name: reader.agent for reader in installed_readers()}


def agent_for(title: str | None, format: str) -> Agent:
    """The agent that a recording names, or else the only one that writes its format."""
    for agent in agents().values():
        if title and agent.title == title:
            return agent
    writers = [agent for agent in agents().values() if agent.format == format]
    if writers:
        return writers[0] if len(writers) == 1 else UNKNOWN_AGENT
    return _installed_agents().get(format, UNKNOWN_AGENT)


def strategy_modules() -> list[str]:
    """The modules that hold the agents' strategies, for a window that imports them ahead in small steps."""
    targets = [(folder, target) for folder, agent in agents().items() for target in agent.strategies]
    return list(dict.fromkeys(f"turnscope.agents.{folder}.{target.partition(':')[0]}" for folder, target in targets))


def counters() -> dict[str, tuple[str, str]]:
    """The agents' own token estimators by name, each as the arguments of `load`."""
    return {agent.format: (folder, agent.counter) for folder, agent in agents().items() if agent.counter}


def load_instruction_reader() -> Any:
    """The function behind `--instructions`. It follows actx's rules, whichever agent made the recording."""
    return load("actx", "instructions:with_instructions")

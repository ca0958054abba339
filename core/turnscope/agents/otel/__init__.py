"""OpenTelemetry traces of agents, with GenAI or OpenInference attributes."""

from turnscope.profiles.agent import Agent

AGENT = Agent(title="OpenTelemetry", format="otel", readers=("reader:OtelReader", "reader:BatchFileReader"))

"""The `visualrl` command."""

from visualrl_agents.cli.arguments import main

__all__ = ["main"]

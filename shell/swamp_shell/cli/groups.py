"""The tree of commands. The `*_commands` modules fill it."""

from __future__ import annotations

from swamp_shell.cli.options import command_group

root = command_group("A workflow engine whose runs keep their finished work.")
workflow_group = command_group("Run workflows, retry them and read their history.")
history_group = command_group("Read past and live runs.")
repo_group = command_group("Manage the repository.")

root.add_typer(workflow_group, name="workflow")
root.add_typer(repo_group, name="repo")
workflow_group.add_typer(history_group, name="history")

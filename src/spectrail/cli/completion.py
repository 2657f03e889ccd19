"""`completion`, and what the Tab key offers for each argument."""

import re
from contextlib import suppress

import click
from click.shell_completion import CompletionItem, get_completion_class

from spectrail.cli import options
from spectrail.cli.output import show

_RUNS = ("model", "run", "chosen", "resume")
_CHOICES = re.compile(r"[a-z]+(\|[a-z]+)+")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish", "powershell"]))
@options.common
@click.pass_context
def completion(context: click.Context, shell: str, workspace: str | None, as_json: bool) -> None:
    """Print a script with which Tab completes commands, options, runs and models.

    \b
    spectrail completion bash > ~/.local/share/bash-completion/completions/spectrail
    spectrail completion zsh >> ~/.zshrc
    spectrail completion fish > ~/.config/fish/completions/spectrail.fish
    spectrail completion powershell >> $PROFILE
    """
    kind = get_completion_class(shell)
    assert kind
    script = kind(context.find_root().command, {}, "spectrail", "_SPECTRAIL_COMPLETE").source()
    show(as_json, {"script": script}, [script])


class _Text(click.types.StringParamType):
    """Text for which the shell still offers files, as it did before it knew the command."""

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        words: list[str] = []
        if _CHOICES.fullmatch(param.metavar or ""):
            words = str(param.metavar).split("|")
        elif param.name in (*_RUNS, "reference"):
            with suppress(Exception):  # No fault of a workspace may garble the line being typed.
                words = _stored(ctx.params.get("workspace"), with_runs=param.name in _RUNS)
        found = [CompletionItem(word) for word in words if word.startswith(incomplete)]
        return found or [CompletionItem(incomplete, type="file")]


def _stored(workspace: str | None, with_runs: bool) -> list[str]:
    """What this machine holds: a key press never waits for a server."""
    from spectrail.workspace import Workspace

    place, words = Workspace.at(workspace), []
    if with_runs:
        words += ["last", *(run.name[:8] for run in sorted(place.runs.glob("[!.]*")))]
    if not place.server and place.registry.exists():
        from spectrail.api.registry import Registry

        for version in Registry(place.root).models()["versions"]:
            name = version["model"].partition("/")[0]
            words += [version["model"], *[f"{name}@champion"] * (version["state"] == "champion")]
    return words


def offer_completions(command: click.Command) -> None:
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = _Text()
    for child in getattr(command, "commands", {}).values():
        offer_completions(child)


COMMANDS = (completion,)

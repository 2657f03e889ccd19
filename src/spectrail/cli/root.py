"""The group that holds every command."""

from collections import Counter

import click

#: Options that name files or columns, which people expect to add up.
_INPUTS = ("FILE", "PATH", "COL")


class Root(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(command, rest)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """In the order of the work, and each with its whole first sentence."""
        rows = [(name, each.get_short_help_str(200)) for name, each in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def _refuse_repeats(command: click.Command, words: list[str]) -> None:
    """Click keeps the last of two `--group` columns or `--labels` files, and says nothing."""
    if isinstance(command, click.Group):
        if words and words[0] in command.commands:
            _refuse_repeats(command.commands[words[0]], words[1:])
        return
    parser = command.make_parser(click.Context(command, resilient_parsing=True))
    for option, times in Counter(parser.parse_args(list(words))[2]).items():
        if times > 1 and not option.multiple and option.metavar in _INPUTS and option.name != "out":
            raise click.UsageError(f"{option.opts[0]} is given {times} times, and takes only one.")

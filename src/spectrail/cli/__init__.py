"""The command line: parse, call, print. Commands import what they need only when they run."""

import signal
import sys
from typing import NoReturn

import click

from spectrail.cli import (
    audit,
    backup,
    cluster,
    completion,
    data,
    eem,
    examples,
    lines,
    people,
    registry,
    review,
    serve,
    simulate,
    train,
    upkeep,
    use,
)
from spectrail.cli.output import fail
from spectrail.cli.root import Root
from spectrail.disk_space import explain_full_disk
from spectrail.errors import BackendError, InputError, IntegrityError, RefusedError
from spectrail.process import tune_collector
from spectrail.version import __version__


@click.group(
    cls=Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="spectrail")
def cli() -> None:
    """From a lab's spectra to a tuned, explained, tracked model.

    \b
    Start with:  spectrail demo
    Then:        spectrail train spectra.csv --target protein
    """


for module in (
    train,
    use,
    review,
    upkeep,
    data,
    simulate,
    lines,
    eem,
    people,
    registry,
    audit,
    serve,
    cluster,
    backup,
    examples,
    completion,
):
    for command in module.COMMANDS:
        cli.add_command(command)
completion.offer_completions(cli)


def main() -> NoReturn:
    tune_collector()
    # Being terminated unwinds like Ctrl-C, so that helper processes and drafts are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        # Windows would write a pipe or a file in a code page that lacks most names and symbols.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        with explain_full_disk():
            status = cli.main(prog_name="spectrail", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        fail(error.format_message(), 2)
    except InputError as error:
        fail(_with_notes(str(error), error), 2)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        fail(_with_notes(message, error), 2)
    except (BackendError, IntegrityError, RefusedError) as error:
        fail(_with_notes(str(error), error), 1)
    except (click.Abort, KeyboardInterrupt) as error:
        fail(_with_notes("Interrupted.", error.__cause__ or error), 130)
    sys.exit(status)


def _with_notes(message: str, error: BaseException) -> str:
    return "\n".join([message, *getattr(error, "__notes__", ())])

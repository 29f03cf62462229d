"""The commands, and how their failures end."""

import atexit
import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from eigenlens.cli.analyze import analyze
from eigenlens.cli.apply import apply
from eigenlens.cli.tensor import tensor
from eigenlens.errors import DataWarning, InputError
from eigenlens.version import __version__
from eigenlens.words import harmless

BAD_INPUT = 2
INTERRUPTED = 130

app = App(
    name="eigenlens",
    help="Principal component analysis that is exact, fast and explained.",
    version=f"eigenlens {__version__}",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)
app.command(analyze)
app.command(apply)
app.command(tensor)
app.command("eigenlens.cli.image:app", name="image", help="Compress or denoise an image.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    if arguments is None:
        # As a program of its own: searching the libraries' objects for cycles, while they are
        # imported and again at exit, would take a quarter of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            # The notes in the output say the same.
            warnings.simplefilter("ignore", DataWarning)
            status = app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        message = re.sub(r"\?\.", "?", str(error).rstrip(".") + ".")
        command = " ".join(["eigenlens", *(error.command_chain or ())])
        return _refuse(f"{message} See {command} --help.")
    except InputError as error:
        return _refuse(_with_flags(str(error)))
    except MemoryError:
        return _refuse("The job ran out of memory. Analyse fewer columns or components.")
    except SystemExit as error:
        return error.code if isinstance(error.code, int) else BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more at exit, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status or 0


def _refuse(message: str) -> int:
    print(f"eigenlens: {harmless(message)}", file=sys.stderr)
    return BAD_INPUT


def _with_flags(message: str) -> str:
    """The library's n_components is --n-components here. Quoted names are the user's own."""
    options = "n_(?:components|observations|clusters)|min_share|supplementary_rows|weight_kind"
    return re.sub(
        rf"'[^']*'(?!\w)|\b({options})\b",
        lambda match: f"--{match[1].replace('_', '-')}" if match[1] else match[0],
        message,
    )

"""`turnscope open` and `demo`: the commands that show a window."""

import click

from turnscope_viewer.cli import options


@click.command("open")
@click.argument("files", nargs=-1)
@options.simulating
def open_files(files: tuple[str, ...], opener: options.Opener) -> None:
    """Open recordings in the window. The word `open` may be left out."""
    raise click.UsageError("The window is not built yet.")


@click.command()
def demo() -> None:
    """Open the sample recording in the window."""
    raise click.UsageError("The window is not built yet.")

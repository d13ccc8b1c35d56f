"""collect: the study in a browser."""

from pathlib import Path

import click


@click.command()
@click.argument("study", type=Path, metavar="STUDY.toml")
@click.option(
    "--out",
    type=Path,
    metavar="RUN",
    required=True,
    help="The run folder, which may hold models' replies too.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="0 takes any free one.",
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Anything else lets other machines connect."
)
@click.option(
    "--list", "only_list", is_flag=True, help="Print who took part, with their links' codes, as CSV."
)
def collect(study: Path, out: Path, port: int, host: str, only_list: bool) -> None:
    """Serve the study to people, storing each answer. Run again to resume."""
    from pystim.api import elicitation
    from pystim.collect import records

    if only_list:
        click.echo(records.participants(out).to_csv(index=False, lineterminator="\n"), nl=False)
        return

    def announce(address: str, code: str) -> None:
        click.echo(f"Serving at {address}\nA link may carry a participant's code: {address}?code=ABC")
        click.echo(f"The completion code is {code}. Stop with Ctrl-C. Then: pystim analyze {out}")

    try:
        elicitation.collect(study, out, host, port, announce)
    except KeyboardInterrupt:
        click.echo(f"Stopped. The answers are in {out}.")


COMMANDS = [collect]

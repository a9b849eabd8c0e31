import click

from rota.storage import load_shifts


@click.group()
def main() -> None:
    pass


@main.command("list")
def list_shifts() -> None:
    for s in load_shifts():
        click.echo("%s %d-%d" % (s.day, s.start, s.end))

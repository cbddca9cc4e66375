import click

from plymill.cli import options


@click.command("doctor", short_help="Check the engine, the lake and the broker.")
@options.engine
@options.optional_lake
@options.broker
@options.as_json
def command(engine: str | None, lake: str | None, broker: str | None, as_json: bool) -> None:
    """Check the engine, the lake and the broker, and say what to do about any problem."""
    from plymill.api.doctor import Diagnosis, examine
    from plymill.cli import output

    findings = examine(engine, lake, broker)
    healthy = all(finding.level != "problem" for finding in findings)
    if as_json:
        output.write_json(Diagnosis(healthy, findings))
    else:
        output.write_lines(*(f"{f.level:<8}{f.subject:<7} {f.message}" for f in findings))
    raise click.exceptions.Exit(0 if healthy else 1)

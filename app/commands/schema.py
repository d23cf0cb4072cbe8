"""`eighty schema`."""

import click


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of lesson.yaml, for editors."""
    from app.loader.schema import schema_text

    click.echo(schema_text(), nl=False)

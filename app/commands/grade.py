"""`eighty grade`."""

import json
from typing import TYPE_CHECKING, BinaryIO

import click

if TYPE_CHECKING:
    from app.blocks.base import Attempt
    from app.blocks.challenge import Challenge


class CannotGradeError(click.ClickException):
    """Exits with 2, because 1 means that the code was graded and failed."""

    exit_code = 2


@click.command("grade")
@click.argument("lesson")
@click.argument("challenge")
@click.argument("file", type=click.File("rb"))
@click.option("--json", "as_json", is_flag=True, help="Print passed, feedback and output as JSON.")
def command(lesson: str, challenge: str, file: BinaryIO, as_json: bool) -> None:
    """Grade a Python file exactly as the page would.

    LESSON is a lesson's name or folder, and CHALLENGE is a challenge's id. Exits with 0 on a
    pass, 1 on a fail, and 2 if the file could not be graded.
    """
    from app.blocks.challenge import Challenge
    from app.content.errors import LessonError
    from app.files import NotTextError, decode
    from app.grading.answer_key import BrokenTaskError
    from app.grading.explain import refusal
    from app.grading.task import MAX_CODE
    from app.loader.folders import find_lesson
    from app.loader.load import load_lesson
    from app.sandbox import AUTHOR, Sandbox, SandboxError
    from app.settings import Settings, SettingsError

    max_bytes = 8 * MAX_CODE  # This allows for the widest encoding and line ends.
    try:
        if len(data := file.read(max_bytes + 1)) > max_bytes:
            raise CannotGradeError(f"The file is too long. The limit is {MAX_CODE:,} characters.")
        code = decode(data).replace("\r\n", "\n").replace("\r", "\n")
        settings = Settings.load()
        with Sandbox(settings.sandbox) as sandbox:
            graded = load_lesson(find_lesson(lesson, settings.lessons)).graded
            if not isinstance(block := graded.get(challenge), Challenge):
                known = ", ".join(id for id in graded if isinstance(graded[id], Challenge))
                raise CannotGradeError(
                    f"There is no challenge “{challenge}” in that lesson. "
                    f"It has: {known or 'none'}."
                )
            passed, feedback, output = False, refusal(code), ""
            if not feedback:
                passed, feedback, output = _describe(block, block.submit(code, sandbox, AUTHOR))
    except BrokenTaskError:
        raise CannotGradeError("The challenge's own code fails. `eighty check` says why.") from None
    except (LessonError, NotTextError, SandboxError, SettingsError) as error:
        raise CannotGradeError(str(error)) from None

    if as_json:
        click.echo(json.dumps({"passed": passed, "feedback": feedback, "output": output}))
    else:
        text = f"{feedback}\n\nPrinted:\n{output.rstrip()}" if output else feedback
        # The code under test must not be able to send commands to the terminal.
        click.echo("".join(c if c.isprintable() or c in "\n\t" else "?" for c in text))
    raise SystemExit(0 if passed else 1)


def _describe(block: "Challenge", attempt: "Attempt") -> tuple[bool, str, str]:
    """Return whether the code passed, the page's feedback as plain text, and the output shown."""
    from app.grading.explain import Report

    if attempt.correct:
        count = attempt.details["cases"]
        return True, "Passed the only case." if count == 1 else f"Passed all {count} cases.", ""
    report = Report(**attempt.details["failure"])
    mistake = block.mistake(report.label)
    case = [f"{name} = {value}" for name, value in report.given]
    case += [f"Expected: {report.expected}"] if report.expected else []
    case += [f"Got: {report.got}"] if report.got else []
    parts = [
        f"Not yet. {mistake.message.text if mistake else report.message}",
        report.message if mistake else "",
        "\n  ".join([f"First failing case: {report.case}", *case]) if report.case else "",
        report.traceback,
    ]
    return False, "\n\n".join(filter(None, parts)), report.output

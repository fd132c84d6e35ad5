"""The program that tries a changed library against known answers."""

from ...generator.describe.document import Document
from ...generator.files import PACKAGE, Workspace
from ...generator.render.templates import templates_for
from ...generator.target import Target
from .parameters import FOLDER, sets


def known_answers_source(_target: Target) -> str:
    """From the packaged template, which no workspace can override."""
    answers = Document.read(FOLDER / "known_answers.toml").data
    return templates_for(Workspace(PACKAGE)).render("known_answers.c", sets=sets(), answers=answers)

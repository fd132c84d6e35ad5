"""HTML pages that need no other file. Everything is escaped, or handed to scripts as data."""

import base64
import gzip
import json
from dataclasses import asdict
from pathlib import Path

from jinja2 import StrictUndefined

from ...generator.files import Workspace, staging
from ...generator.render.sandbox import Loader, Sandbox, reporting
from . import Picture


def packed(picture: Picture) -> str:
    """Compressed, since a sweep's page holds one for each point."""
    text = json.dumps(asdict(picture) | {"hottest": picture.hottest}, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def write_page(path: Path, template: str, workspace: Workspace, **values: object) -> None:
    """Piece by piece, so that no large page is ever in memory, or half there."""
    folders = [folder / "pages" for folder in workspace.folders("templates")]
    environment = Sandbox(
        loader=Loader(folders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    with staging(path.parent) as drafts, reporting():
        draft = drafts / path.name
        environment.get_template(template).stream(values).dump(str(draft), encoding="utf-8")
        draft.replace(path)

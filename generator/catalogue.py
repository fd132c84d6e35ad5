"""What a workspace offers: its own descriptions and the packaged ones."""

from dataclasses import dataclass
from pathlib import Path

from .describe.document import Document
from .describe.target import load_target
from .files import Workspace


@dataclass(frozen=True)
class Catalogue:
    """Names, each with its description or its kind."""

    targets: dict[str, str]
    cores: dict[str, str]
    kernels: dict[str, str]
    multiplications: dict[str, str]


def catalogue() -> Catalogue:
    workspace = Workspace(Path.cwd())
    library = load_target("portable")

    def described(folder: str) -> dict[str, str]:
        files = sorted(workspace.toml_files(folder).items())
        return {name: str(Document.read(path).data.get("description", "")) for name, path in files}

    return Catalogue(
        described("targets"),
        described("models/cores"),
        {name: kernel.kind for name, kernel in library.kernels.items()},
        {name: entry.description for name, entry in library.settings.multiplications.items()},
    )

"""earmark models list|fetch"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from earmark.cli import options as o

app = Typer(help="List models, or fetch them ahead of use.", no_args_is_help=True)


@app.command("list")
def list_models() -> None:
    """Show each model's role, size, licence, state and source."""
    from earmark.files import cache_folder
    from earmark.models.catalog import MODELS
    from earmark.models.prefetch import status_of

    print(f"{'name':16}{'role':8}{'download':>8}  {'licence':12}{'state':19}source")
    for model in MODELS.values():
        size = "" if model.host == "bundled" else f"{model.size / 1e6:.0f} MB"
        print(f"{model.name:16}{model.role:8}{size:>8}  {model.licence:12}{status_of(model):19}{model.repository}")
    print(f"\nFetched models are kept in {cache_folder()}")


@app.command()
def fetch(
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="The preset's if not given.")] = None,
    preset: o.Preset = None,
    to: Annotated[
        Path | None, Option(metavar="FOLDER", help="Save the publishers' files here, for EARMARK_MODELS elsewhere.")
    ] = None,
) -> None:
    """Download and prepare models, so that nothing later needs the network."""
    from earmark.cli.terminal import say, watching
    from earmark.engine import Setup
    from earmark.models import prefetch
    from earmark.models.catalog import PRESETS

    for name in names or PRESETS[Setup(preset=preset or "standard").preset].values():
        with watching():
            if to:
                prefetch.save_for_offline_use(name, to)
            else:
                prefetch.fetch(name)
        say(f"{name} is ready")

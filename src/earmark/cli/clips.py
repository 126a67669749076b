"""earmark clips"""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from earmark.cli import options as o
from earmark.cli.groups import Given, with_groups

app = Typer()

_CHOICE = {
    "min_seconds": o.option(float, "SECONDS", "2 if not given.", "--min"),
    "max_seconds": o.option(float, "SECONDS", "15 if not given.", "--max"),
    "speaker": o.option(str, "NAME", "Only this person."),
    "keep_overlap": o.flag("--keep-overlap", "Allow others to speak meanwhile."),
    "keep_music": o.flag("--keep-music", "Allow music under the speech."),
}


@app.command()
@with_groups(options=_CHOICE | o.THREADS)
def clips(
    results: o.Results,
    output: Annotated[Path, Option("-o", "--output", metavar="FOLDER")],
    audio: o.Audio = None,
    trust_audio: o.TrustAudio = False,
    *,
    options: Given,
) -> None:
    """Cut single-speaker clips with their text, as a data set."""
    from earmark.archive import dataset
    from earmark.cli.terminal import failures, say, watching

    with failures() as on_error:
        with watching():
            made = dataset.clips(results, output, audio=audio, trust_audio=trust_audio, on_error=on_error, **options)
        hint = "" if made or "keep_music" in options else "; speech over music is left out without --keep-music"
        say(f"{len(made)} clips, {sum(clip.duration for clip in made) / 60:.1f} minutes{hint}")

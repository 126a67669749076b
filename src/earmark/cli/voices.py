"""earmark enroll, earmark voices ..."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from earmark.cli import options as o
from earmark.cli.groups import Given, with_groups
from earmark.errors import OptionError

if TYPE_CHECKING:
    from earmark.enrolment.voices import Voices
    from earmark.voices.library import Person

top = Typer()
app = Typer(help="Manage the voice library.", no_args_is_help=True)

Who = Annotated[str, Argument(metavar="NAME", help="A person's name or id.")]
Force = Annotated[bool, Option("--force", help="Accept a clip that is short, mixed or unlike the person.")]
Listing = Annotated[Literal["txt", "json"], Option("--format")]


def _voices(path: Path | None, setup: dict[str, Any] | None = None, *, create: bool = False) -> "Voices":
    from earmark.enrolment.voices import Voices

    return Voices(path, create="later" if create else False, **setup or {})


def _or_last_model(setup: Given, path: Path | None) -> Given:
    """Unless the user chooses a voice model, it is the one that last used the library, which needs no download."""
    from earmark.voices.library import library_for

    library = None if setup.get("preset") or setup.get("voice_model") else library_for(path, must_exist=False)
    return {**setup, "voice_model": library.last_model()} if library else setup


def _summary(person: "Person") -> str:
    count, seconds = len(person.samples), sum(each.seconds for each in person.samples)
    return f"{person.name}: {count} sample{'s' * (count != 1)}, {seconds:.0f} s"


@top.command()
@with_groups(reading=o.PART, setup=o.VOICE_MODEL)
def enroll(
    name: Annotated[str, Argument(metavar="NAME")],
    clips: Annotated[list[str] | None, Argument(metavar="[CLIP]...", help="Files of this person alone, or -.")] = None,
    voices: o.Library = None,
    result: Annotated[
        Path | None, Option("--from", metavar="RESULT", help="A saved result, in place of clips.")
    ] = None,
    speaker: Annotated[str | None, Option(metavar="ID", help="Which of its speakers, such as S2.")] = None,
    audio: o.Audio = None,
    sung: Annotated[bool, Option("--sung", help="The person sings: keep all of the clip.")] = False,
    force: Force = False,
    *,
    reading: Given,
    setup: Given,
) -> None:
    """Add samples of a person's voice to the library. Get their consent first."""
    from earmark.archive.relabelling import setup_for
    from earmark.cli.terminal import say, watching
    from earmark.results.result import Result

    with watching():
        if result and speaker and not clips and not reading:
            library = _voices(voices, setup_for(Result.load(result), setup), create=True)
            person = library.enroll_speaker(name, result, speaker, audio=audio, sung=sung, force=force)
        elif clips and not (result or speaker or audio):
            given = [sys.stdin.buffer if clip == "-" else clip for clip in clips]
            library = _voices(voices, setup, create=True)
            person = library.enroll(name, given, sung=sung, force=force, **reading)
        else:
            raise OptionError("give clips, or else --from RESULT with --speaker ID")
    say(f"{_summary(person)}, in {library.path}")


@app.command("list")
def list_people(voices: o.Library = None, format: Listing = "txt") -> None:
    """Show who is enrolled."""
    from earmark.cli.terminal import say, show, show_json
    from earmark.voices.database import own_library

    people = _voices(voices).people() if voices or own_library().exists() else []
    if format == "json":
        show_json(people)
    elif people:
        show(*map(_summary, people))
    else:
        say("nobody is enrolled")


@app.command("show")
def show_person(who: Who, voices: o.Library = None, format: Listing = "txt") -> None:
    """Show a person's id and samples."""
    from earmark.cli.terminal import show, show_json

    person = _voices(voices).person(who)
    if format == "json":
        return show_json(person)
    samples = (f"  {s.id}  {s.seconds:5.1f} s  {s.added[:10]}  {s.source}{'  (sung)' * s.sung}" for s in person.samples)
    return show(f"{_summary(person)}, id {person.id}", *samples)


@app.command()
def rename(who: Who, new_name: Annotated[str, Argument(metavar="NEW_NAME")], voices: o.Library = None) -> None:
    """Change a person's name. Their id stays."""
    _voices(voices).rename(who, new_name)


@app.command()
@with_groups(setup=o.VOICE_MODEL)
def merge(
    who: Who,
    into: Annotated[str, Argument(metavar="INTO")],
    voices: o.Library = None,
    force: Annotated[bool, Option("--force", help="Merge two people who sound unlike each other.")] = False,
    *,
    setup: Given,
) -> None:
    """Give NAME's samples to INTO, who is the same person."""
    _voices(voices, _or_last_model(setup, voices)).merge(who, into, force=force)


@app.command()
def unmerge(who: Who, voices: o.Library = None) -> None:
    """Undo a merge: bring NAME back, with the samples that they had."""
    _voices(voices).unmerge(who)


@app.command()
def remove(
    who: Who,
    sample: Annotated[str | None, Option(metavar="ID", help="Only this sample; `voices show` lists them.")] = None,
    voices: o.Library = None,
) -> None:
    """Erase a person, or one sample, from the file."""
    _voices(voices).remove(who, sample)


@app.command()
def export(
    target: Annotated[Path, Argument(metavar="FOLDER|FILE.db")],
    who: Annotated[list[str] | None, Argument(metavar="[NAME]...", help="Everyone if not given.")] = None,
    voices: o.Library = None,
) -> None:
    """Copy people to a folder of WAV files, or to a new library."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the unfinished copy is erased
    _voices(voices).export(target, who or ())


@app.command("import")
@with_groups(setup=o.VOICE_MODEL)
def import_people(
    source: Annotated[Path, Argument(metavar="FOLDER|FILE.db", help="An export, a library, or NAME/clip.* files.")],
    voices: o.Library = None,
    force: Force = False,
    *,
    setup: Given,
) -> None:
    """Add people from a folder or another library."""
    from earmark.cli.terminal import failures, say, watching

    with failures() as on_error, watching():
        library = _voices(voices, _or_last_model(setup, voices), create=True)
        people = library.import_from(source, force=force, on_error=on_error)
        say(f"{len(people)} imported")


@app.command()
@with_groups(setup=o.VOICE_MODEL)
def calibrate(
    folder: Annotated[
        Path | None, Argument(metavar="FOLDER", help="NAME/clip.*, from several recordings each.")
    ] = None,
    reset: Annotated[bool, Option("--reset", help="Go back to the model's own calibration.")] = False,
    voices: o.Library = None,
    *,
    setup: Given,
) -> None:
    """Fit a voice model's confidences to your own kind of audio."""
    from earmark.cli.terminal import show, watching

    if bool(folder) == reset:
        raise OptionError("give a folder, or --reset")
    library = _voices(voices, setup, create=True)
    if not folder:
        return library.reset_calibration()
    with watching():
        fit = library.calibrate(folder)
    return show(
        f"{fit.trials} trials of {fit.people} people, each scored by a fit that left them out:",
        f"{fit.named_right:.1%} named right, {fit.wrong_name:.1%} wrong names, "
        f"{fit.strangers_named:.1%} of strangers named",
        f"The calibration is kept in {library.path}",
    )


@app.command()
@with_groups(setup=o.VOICE_MODEL)
def discover(
    results: o.Results,
    output: Annotated[Path, Option("-o", "--output", metavar="FOLDER", help="For the clips.")] = Path("unknown-voices"),
    min_episodes: Annotated[int, Option(metavar="N", min=1, help="How often a voice must appear.")] = 2,
    format: Listing = "txt",
    voices: o.Library = None,
    audio: o.Audio = None,
    trust_audio: o.TrustAudio = False,
    *,
    setup: Given,
) -> None:
    """Find the unnamed voices that recur across saved results, most airtime first."""
    from earmark.archive import discovery
    from earmark.cli.terminal import failures, say, show, show_json, watching
    from earmark.results.rows import clock

    with failures() as on_error:
        with watching():
            found = discovery.discover(
                results, clips=output, min_episodes=min_episodes, voices=voices, audio=audio, trust_audio=trust_audio,
                on_error=on_error, **setup,
            )  # fmt: skip
        if format == "json":
            return show_json(found)
        for number, voice in enumerate(found, 1):
            places = [f"{each.result} {each.speaker}" for each in voice.appearances]
            more = f" and {len(places) - 5} more" if len(places) > 5 else ""
            show(f"{number}. {clock(voice.seconds)[:-4]} in {len(places)} episodes: {', '.join(places[:5])}{more}")
            show(f"   hear: {voice.clip}", f"   name: {voice.command}")
        return say(
            "Afterwards, `earmark relabel` puts the names in the results." if found else "no unnamed voice recurs"
        )

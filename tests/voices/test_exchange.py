"""Exports and imports, and folders as people keep them."""

import shutil
import subprocess
import time

import numpy as np
import pytest
from helpers import COMMAND, VOICES, call, write_media

import earmark
from earmark import EnrolmentError, VoicesError
from earmark.voices.library import Library, NewSample


def counts(voices):
    return {person.name: len(person.samples) for person in voices.people()}


def test_an_export_into_an_open_folder_is_private(voices, tmp_path):
    (folder := tmp_path / "shared").mkdir(mode=0o755)
    voices.export(folder), voices.export(folder / "copy.db")
    assert len(list(folder.rglob("*"))) == 8 and not any(each.stat().st_mode & 0o077 for each in folder.rglob("*"))


@pytest.mark.parametrize("name", ["copy.db", "folder"])
def test_an_export_that_is_cut_off_leaves_nothing(name, tmp_path):
    library, out = Library(tmp_path / "many.db", create=True), tmp_path / "out"
    for number in range(150):
        library.add(f"person {number}", [NewSample(np.full(16000, 0.1, np.float32), "clip")])
    with subprocess.Popen([*COMMAND, "voices", "export", out / name, "--voices", library.path]) as export:
        while export.poll() is None and not list(out.rglob(".earmark-*")):
            time.sleep(0.002)
        export.terminate()
    assert export.returncode == 143 and not [each for each in out.rglob("*") if each.is_file()]
    assert len(earmark.Voices(library.path).export(out / name, ["person 1"])) == 1


def test_namesakes_are_joined_only_if_they_sound_alike(voices, lite, tmp_path):
    for folder in ("Cori", "John"):
        other = earmark.Voices(tmp_path / f"{folder}.db", pipeline=lite)
        other.enroll("John", VOICES / folder / "1.opus", end=4)
        for _ in range(2):
            done = call("voices", "import", other.path, "--voices", voices.path)
    assert done.returncode == 0 and counts(voices) == {"Cori": 2, "John": 3, "John (2)": 1}
    with pytest.raises(EnrolmentError, match=r"John \(2\) sounds unlike John; --force"):
        voices.merge("John (2)", "John")
    assert call("voices", "merge", "John (2)", "Cori", "--voices", voices.path).returncode == 0
    assert counts(voices) == {"Cori": 3, "John": 3}


def test_what_was_added_to_an_exported_folder_is_imported(voices, lite, tmp_path):
    voices.export(tmp_path / "export", ["Cori"])
    shutil.copytree(VOICES / "John", tmp_path / "export/John")
    write_media(tmp_path / "export/John/silent.wav", np.zeros(48000))
    copy = earmark.Voices(tmp_path / "copy.db", pipeline=lite)
    copy.import_from(tmp_path / "export")
    assert counts(copy) == {"Cori": 2, "John": 2} and copy.person("Cori").id == voices.person("Cori").id


def test_a_folder_of_several_people_is_no_person(lite, tmp_path):
    shutil.copytree(VOICES, tmp_path / "grouped/Hosts")
    with pytest.raises(VoicesError, match=r"Hosts.Cori and .*Hosts.John sound like two people"):
        lite.profiles(tmp_path / "grouped")
    for year, clip in (("2024", "1.opus"), ("2025", "2.opus")):
        (tmp_path / "dated/John" / year).mkdir(parents=True)
        shutil.copy(VOICES / "John" / clip, tmp_path / "dated/John" / year)
    assert lite.profiles(tmp_path / "dated").names == ("John",)


def test_what_cannot_be_used_is_passed_over_with_a_warning(tmp_path, monkeypatch):
    shutil.copytree(VOICES / "John", tmp_path / "voices/John")
    shutil.copytree(VOICES / "Cori", tmp_path / "voices/Unknown")
    write_media(tmp_path / "voices/John/silent.wav", np.zeros(48000))
    (tmp_path / "own.db").write_text("damaged " * 50)
    monkeypatch.setenv("EARMARK_VOICES", str(tmp_path / "own.db"))
    done = call("identify", VOICES / "John/1.opus", "--voices", tmp_path / "voices", "--preset", "lite")
    assert done.stdout.startswith("John")
    assert all(done.stderr.count(cause) == 1 for cause in ("unknown is no name", "too little speech", "own.db"))


def test_a_librarys_path_is_never_read_as_an_address(tmp_path):
    """SQLite refuses the URI of a Windows share, and gives ? # and % meanings of their own."""
    path = tmp_path / "a?mode=memory#%41.db"
    Library(path, create=True).add("Ada", [])
    assert list(tmp_path.iterdir()) == [path] and Library(path).person("Ada")

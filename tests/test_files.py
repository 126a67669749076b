from pathlib import PureWindowsPath

import pytest

from earmark.files import common_depth, parts_below, places_below


def test_places_keep_what_lies_below_the_common_folder(tmp_path):
    given = [tmp_path / "in/a/1.wav", tmp_path / "in/b/c/1.wav"]
    assert [*map(places_below(tmp_path, given), given)] == [tmp_path / "a/1.wav", tmp_path / "b/c/1.wav"]
    assert places_below(tmp_path, given[:1])(given[0]) == tmp_path / "1.wav"


@pytest.mark.parametrize(
    "places",
    [
        {"C:/calls/1.wav": "C/calls/1.wav", "D:/calls/1.wav": "D/calls/1.wav"},
        {"C:/1.wav": "C/1.wav", "//nas/audio/1.wav": "nas/audio/1.wav"},
        {"C:/Calls/a/1.wav": "a/1.wav", "c:/calls/b/1.wav": "b/1.wav"},
    ],
)
def test_windows_inputs_on_any_drives_get_places_of_their_own(places):
    paths = [*map(PureWindowsPath, places)]
    depth = common_depth([path.parent for path in paths])
    assert ["/".join(parts_below(path, depth)) for path in paths] == [*places.values()]

import os
import pickle

import numpy as np
import pytest
from helpers import ROOT

from earmark import ModelUnavailableError
from earmark.models.checkpoint import read_checkpoint


@pytest.mark.parametrize("kind", ["zip", "legacy"])
def test_files_that_pytorch_wrote(kind):
    weights, grid = read_checkpoint(ROOT / f"tests/references/checkpoint-{kind}.pt"), np.arange(24).reshape(4, 6)
    expected = {"whole": grid, "view": grid[1:, 2:5].T, "half": grid, "count": np.array(7)}
    expected |= {"brain": grid, "small": grid, "mask": grid > 9}  # bfloat16, int32 and bool
    assert {name: value.tolist() for name, value in weights.items()} == {n: v.tolist() for n, v in expected.items()}


def test_a_pickle_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "bad.pt").write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(ModelUnavailableError, match="not a tensor class"):
        read_checkpoint(tmp_path / "bad.pt")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("kind", ["zip", "legacy"])
def test_a_cut_file_is_refused(kind, tmp_path):
    (tmp_path / "cut.pt").write_bytes((ROOT / f"tests/references/checkpoint-{kind}.pt").read_bytes()[:-30])
    with pytest.raises(ModelUnavailableError, match="cannot read"):
        read_checkpoint(tmp_path / "cut.pt")

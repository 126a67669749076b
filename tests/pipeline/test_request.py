import numpy as np
import pytest
from helpers import INTERVIEW

import earmark
from earmark.engine import Setup
from earmark.pipeline.request import Transcribe


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speaker": 2}, "unknown option 'speaker'; did you mean speakers"),
        ({"speakers": "2"}, "speakers must be a whole number or None, not '2'"),
        ({"speakers": True}, "speakers must be"),
        ({"start": "0:10"}, "start must be a number"),
        ({"translate": "no"}, "translate must be True or False"),
        ({"channels": "both"}, "channels must be mix or separate"),
        ({"threads": 1.5}, "threads must be"),
        ({"voice_model": "small"}, "choose from campplus"),
        ({"voices": 3}, "voices must be"),
    ],
)
def test_a_wrong_keyword_or_type_is_an_option_error(options, message):
    with pytest.raises(earmark.OptionError, match=message):
        earmark.transcribe(INTERVIEW, **options)


def test_provenance_holds_what_changes_a_result_and_nothing_else():
    request = Transcribe.of({"speakers": np.int64(2), "start": 0, "sample_rate": 8000, "translate": True})
    expected = {"task": "transcribe", "voice": "ge2e", "words": "base", "speakers": 2, "translate": True}
    assert request.provenance(Setup(preset="lite", threads=1)) == expected

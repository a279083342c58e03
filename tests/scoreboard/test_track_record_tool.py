import pytest

from vettorix.assistant import Caller
from vettorix.assistant.tools.exams import exam_tools
from vettorix.errors import InputError
from vettorix.infra.formats import (
    format_percent,
)
from vettorix.scoreboard.scores import Scoreboard


def test_the_assistant_reads_the_boards_own_figures(played):
    *_, track_record = exam_tools(lambda _: None, index=played.index)
    best, caller = Scoreboard.read(played.index).scores[0], Caller("local:me")
    first = track_record.run(caller, {})["scores"][0]
    assert first["netReturn"] == format_percent(best.record.net_return)
    assert track_record.run(caller, {"subject": best.subject.key})["scores"] == [first]
    with pytest.raises(InputError, match="is not a subject"):
        track_record.run(caller, {"subject": "nobody"})

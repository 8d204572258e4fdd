import json
import math
from pathlib import Path

import pytest

from azext_scaleplan.definition.errors import InputError
from azext_scaleplan.definition.telemetry import Signal
from azext_scaleplan.definition.time_series import TimeSeries
from azext_scaleplan.loads.hints import Hints
from azext_scaleplan.loads.loads import read_arrivals
from azext_scaleplan.loads.monitor.arrivals import read_metrics_reply
from azext_scaleplan.loads.monitor.gaps import without_gaps

# Written by earlier releases. They are never edited.
FIRST = Path(__file__).with_name("saved-load-1.json")
FIRST_OF_A_QUEUE = FIRST.with_name("saved-load-1-queue.json")
WITH_TELEMETRY = FIRST.with_name("saved-load-1-telemetry.json")


def test_a_load_that_the_first_release_saved_still_opens():
    recorded = read_arrivals(str(FIRST))
    assert (list(recorded.counts), recorded.span_seconds) == ([600, 1200, 600], 180)
    assert list(recorded.work_seconds) == pytest.approx([0.1, 0.4, 0.3])
    assert (recorded.measured.seconds[0], list(recorded.measured.values)) == (
        recorded.epoch,
        [1, 2, 2],
    )
    assert recorded.assumptions[0][1:3] == ("A remark.", "--history")
    assert "only 3 min" in recorded.incomplete


def test_a_queue_s_load_that_the_first_release_saved_still_opens():
    recorded = read_arrivals(str(FIRST_OF_A_QUEUE))
    assert (recorded.column, list(recorded.counts)) == ("IncomingMessages", [30] * 5)
    assert (recorded.epoch, list(recorded.measured.values)) == (1799073120, [2] * 5)
    assert [item.flag for item in recorded.assumptions] == ["--arrival-rate, --load"]
    assert recorded.incomplete is None


@pytest.mark.parametrize(
    ("remarks", "words"),
    [({"version": 2}, "newer release"), ({"version": 1}, "Save it again"), (7, "Save it again")],
)
def test_remarks_that_cannot_be_read_are_refused(remarks, words):
    with pytest.raises(InputError, match=words):
        read_metrics_reply({**json.loads(FIRST.read_bytes()), "scalePlanLoad": remarks}, "load")


def test_a_cold_start_is_not_taken_for_processing_time():
    reply = json.loads(FIRST.read_bytes())
    _, times, replicas = (metric["timeseries"][0]["data"] for metric in reply["value"])
    replicas.insert(0, {"timeStamp": "2027-01-04T08:59:00Z", "maximum": 0})
    times[0]["average"] = 30_000
    assert list(read_metrics_reply(reply, "load").work_seconds) == pytest.approx([0.4] * 3)


@pytest.mark.parametrize("hints", [Hints(processing_time=1), Hints(processing_column="none")])
def test_response_times_give_way_to_the_flags(hints):
    assert read_arrivals(str(FIRST), hints).work_seconds is None


@pytest.mark.parametrize(("treatment", "guess"), [(None, 4), ("hold", 900), ("zero", 0)])
def test_a_missing_count_is_zero_only_if_the_user_says_so(treatment, guess):
    values = [math.nan, 4, 4, 900, math.nan, 4, 4, math.nan]
    whole = without_gaps(TimeSeries(range(0, 480, 60), values, 60), "load", treatment, 480)
    assert (whole.counts.seconds[0], list(whole.counts.values)) == (60, [4, 4, 900, guess, 4, 4])
    assert whole.filled == {240}
    assert "only 5 min of the 8 min" in whole.incomplete


def test_the_metrics_of_the_worker_still_open():
    assert read_arrivals(str(FIRST_OF_A_QUEUE)).telemetry is None
    recorded = read_arrivals(str(WITH_TELEMETRY))
    series = recorded.telemetry.series
    assert list(series[Signal.DEPTH].values) == [4.5] * 5
    assert series[Signal.DEPTH].seconds[0] == recorded.epoch
    assert sum(map(math.isnan, series[Signal.COMPLETED].values)) == 1
    assert list(series[Signal.PROMPT_TOKENS].values) == [46_400] * 5
    assert "no values" in recorded.telemetry.unread[Signal.NANOCORES]


@pytest.mark.parametrize(
    "damage",
    [{"values": []}, {"values": [-1]}, {"values": ["4"]}, {"interval": 0}, {"start": None}],
)
def test_metrics_of_the_worker_that_were_damaged_are_refused(damage):
    reply = json.loads(WITH_TELEMETRY.read_bytes())
    reply["scalePlanLoad"]["telemetry"]["series"]["depth"].update(damage)
    with pytest.raises(InputError, match="Save it again"):
        read_metrics_reply(reply, "load")

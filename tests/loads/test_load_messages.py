"""Files with one row for each message."""

import random
import tracemalloc
from datetime import datetime, timedelta

import pytest

START = datetime(2027, 1, 24, 9)
SECONDS = [0, 0.25, 0.25, 7.125, 61]
PROMPTS = [900, 1200, 30, 45, 7]


def rows(form, order=range(5)):
    lines = []
    for index in order:
        moment = START + timedelta(seconds=SECONDS[index])
        stamp, ms = moment.isoformat(timespec="microseconds"), round(SECONDS[index] * 1000)
        fields = {"s": SECONDS[index], "ms": ms, "n": PROMPTS[index], "i": index}
        lines.append(form.format(t=stamp, **fields) + "\n")
    return "".join(lines)


@pytest.mark.parametrize(
    "content",
    [
        rows("{t}"),
        rows("{t}0Z", [3, 0, 4, 1, 2]),
        "timestamp\n" + rows("{t}"),
        "Arrivals on Sunday\n\nwhen\n" + rows("{t}"),
        "seconds\n" + rows("{s}"),
        "arrival\n" + rows("{s}"),
        "offset_ms\n" + rows("{ms}"),
        rows("18000000{s:06.3f}"),
        "time,count\n" + rows("{t},1"),
        "time,request,status\n" + rows("{t},{i},200"),
        "time,elapsed_seconds\n" + rows("{t},{s}"),
        "id,time\n" + rows("{i},{t}"),
        "time,status,bytes,score\n" + rows("{t},200,{n},{i}"),
        "time,DeliveryCount,SequenceNumber\n" + rows("{t},2,{i}"),
        "completed_at,enqueued_at\n" + rows("2027-01-24T10:00:0{i},{t}"),
        'TenantId,"TimeGenerated [UTC]",Message\n' + rows('abc,{t},"one, two\nthree"'),
        "Report,orders\nStart,2027-01-01 00:00\n\nname,time\n" + rows("job,{t}"),
        "[" + rows('"{t}",').rstrip(",\n") + "]",
    ],
)
def test_spellings_of_one_log(load, content):
    recorded = load(content)
    assert (list(recorded.seconds), recorded.span_seconds) == (SECONDS, 61)
    assert recorded.counts is recorded.interval_seconds is recorded.work_seconds is None


@pytest.mark.parametrize(
    "header",
    [
        "ContextTokens,GeneratedTokens,x",
        "CONTEXTTOKENS,GENERATEDTOKENS,word_count",
        "input_length,output_length,x",
        "prompt_tokens,completion_tokens,total_tokens",
        "Request tokens,Response tokens,cached_prompt_tokens",
        "tokens_in,tokens_out,max_tokens",
    ],
)
def test_tokens_stay_with_their_rows(load, header):
    recorded = load(f"time,{header}\n" + rows("{t}0,{n},{i},1", [4, 1, 2, 0, 3]))
    assert list(recorded.prompt_tokens) == PROMPTS
    assert list(recorded.output_tokens) == [0, 1, 2, 3, 4]
    assert header.split(",")[1] in load.notes(recorded, "--token-columns")


def test_a_lone_total_of_tokens_is_the_prompt(load):
    recorded = load("time,tokens\n" + rows("{t},{n}"))
    assert (list(recorded.prompt_tokens), recorded.output_tokens) == (PROMPTS, None)


def test_token_columns_by_flag(load):
    content = "time,a,b\n" + rows("{t},{i},{n}")
    assert list(load(content, "--token-columns b a").prompt_tokens) == PROMPTS
    assert load("time,tokens\n" + rows("{t},{n}"), "--token-columns none").prompt_tokens is None


@pytest.mark.parametrize(
    ("header", "cell", "line"),
    [
        ("seconds", "2.5", ""),
        ("duration", "2.5", ""),
        ("processing_time", "2.5", ""),
        ("gpu_seconds", "2.5", ""),
        ("DurationMs", "2500", ""),
        ("latency (s)", "2.5", ""),
        ("duration", "00:00:02.5000000", ""),
        ("duration", "2500ms", ""),
        ("duration", "0:02.5", "--processing-unit min"),
        ("duration,resultCode", "2500,200", ""),
        ("latency_ms,service_seconds", "9000,2.5", ""),
        ("x", "2500", "--processing-column x --processing-unit ms"),
    ],
)
def test_processing_times(load, header, cell, line):
    recorded = load(f"time,{header}\n" + rows("{t}," + cell), line)
    assert list(recorded.work_seconds) == [2.5] * 5
    assert list(recorded.seconds) == SECONDS


@pytest.mark.parametrize(("heading", "value"), [("duration", 2500), ("latency", 25)])
def test_a_duration_that_may_be_milliseconds_needs_its_unit(load, heading, value):
    content = f"time,{heading}\n" + rows(f"{{t}},{value}")
    assert "--processing-unit" in load.refusal(content)
    assert load(content, "--processing-unit ms").work_seconds[0] == value / 1000
    for line in ("--processing-column none", "--processing-time 2s"):
        assert load(content, line).work_seconds is None


def test_the_mean_stands_in_for_a_missing_value(load):
    recorded = load("seconds,tokens\n0,10\n1.5,\n4,30\n")
    assert list(recorded.prompt_tokens) == [10, 20, 30]
    assert "tokens in 1 row" in load.notes(recorded, None)


def test_a_trace_of_model_calls_in_milliseconds_from_zero(load):
    ticks = "".join(f"{tick},900,50\n" * 3 for tick in range(0, 3_540_001, 3000))
    recorded = load("timestamp,input_length,output_length\n" + ticks)
    assert (len(recorded.seconds), recorded.span_seconds, recorded.epoch) == (3543, 3540, None)
    assert "milliseconds, which spans 59 min" in load.notes(recorded, "--time-unit")


def test_numbers_that_fit_two_units_need_one(load):
    content = "timestamp\n" + "".join(f"{n * 37 + n % 5}\n" for n in range(1001))
    assert "--time-unit" in load.refusal(content)
    assert load(content, "--time-unit s").span_seconds == 37000
    assert load(content, "--time-unit ms").span_seconds == 37


def test_times_without_seconds_are_spread_over_their_minute(load):
    content = "time\n" + "1/24/2027 9:00\n" * 4 + "1/24/2027 9:02\n" * 2
    assert list(load(content).seconds) == [0, 15, 30, 45, 120, 150]
    assert list(load(content, "--load-kind messages").seconds) == [0, 0, 0, 0, 120, 120]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("date\n2027-01-04\n2027-01-04\n2027-01-05\n", "no times of day"),
        ("inter_arrival_time,duration\n0.5,2\n0.2,3\n", "time between messages"),
        ("time\n1.80001E+12\n1.80001E+12\n", "rounded when saved"),
        ("time,duration\n" + rows("{t},1:30"), "minutes:seconds or hours:minutes"),
        ("time\n0\n5\n99999999999999999999\n", "366 days"),
        ("time,a_tokens,b_tokens\n" + rows("{t},4,5"), "--token-columns"),
    ],
)
def test_refusals(load, content, words):
    assert words in load.refusal(content)


def test_a_column_that_may_be_counts_needs_a_flag(load):
    content = "time,orders\n" + rows("{t},{i}")
    assert "--load-kind messages" in load.refusal(content)
    assert list(load(content, "--load-kind messages").seconds) == SECONDS
    batches = load(content, "--load-kind messages --load-column orders")
    assert list(batches.seconds) == [0] * 3 + [6.875] * 3 + [60.75] * 4
    assert batches.epoch % 60 == 0.25


def test_a_sampled_log_counts_every_message_that_a_row_stands_for(load):
    recorded = load("timestamp,duration,itemCount\n" + rows("{t},{n},2"))
    assert list(recorded.seconds) == sorted(SECONDS * 2)
    assert list(recorded.work_seconds[:4]) == [0.9, 0.9, 1.2, 1.2]


def test_a_log_of_several_queues_needs_one_picked(load):
    content = "time,queue\n" + rows("{t},orders") + rows("{t},mails", [0, 1])
    assert "--load-series" in load.refusal(content)
    assert len(load(content, "--load-series mails").seconds) == 2
    assert len(load(content, "--load-series all").seconds) == 7
    assert "It has orders, mails" in load.refusal(content, "--load-series sms")


def test_text_that_may_hold_a_credential_is_not_listed(load):
    content = "time,queue\n" + rows("{t},https://a.example/q{i}?sig=SECRET")
    assert "SECRET" not in load.refusal(content)


def test_a_long_unsorted_log_is_complete_and_small_in_memory(load, monkeypatch):
    # The reserve for the largest file is never touched, but would be counted.
    monkeypatch.setattr("azext_scaleplan.files.text.LARGEST_FILE_BYTES", 2**21)
    offsets = random.Random(1).sample(range(86_400_000), 50_000)
    lines = (f"{START + timedelta(milliseconds=ms)},{ms % 997}\n" for ms in offsets)
    content = ("time,tokens\n" + "".join(lines)).encode()
    tracemalloc.start()
    recorded = load(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    offsets.sort()
    assert list(recorded.seconds) == [(ms - offsets[0]) / 1000 for ms in offsets]
    assert list(recorded.prompt_tokens) == [ms % 997 for ms in offsets]
    assert peak < 160 * len(offsets)

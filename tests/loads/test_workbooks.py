import io
import zipfile
from datetime import datetime, time, timedelta

import pytest

from dev.samples import app, bus, cpu

START = datetime(2027, 1, 4, 23, 59)
MOMENTS = [START + timedelta(minutes=minute) for minute in range(3)]
ROWS = [[moment, count] for moment, count in zip(MOMENTS, (12, 1500, 7), strict=True)]
TABLE = [["Date", "Requests (Sum)"], *ROWS]
EXPECTED = {0: 12, 60: 1500, 120: 7}
PREAMBLE = [
    ["Sum Requests for shop"],
    ["Start Time", MOMENTS[0]],
    ["End Time", MOMENTS[2]],
    ["Time Grain", "1 minute"],
    [],
    ["Metric", "Requests"],
    ["Aggregation", "Sum"],
    [],
]


@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        [*PREAMBLE, *TABLE, [], ["Total", "=SUM(B10:B12)"]],
        [*PREAMBLE, *ROWS],
        [[], *([None, *row] for row in TABLE)],
        [["time", "count"], *([moment.isoformat(), str(count)] for moment, count in ROWS)],
        [["day", "time", "count"], *([m.date(), m.time(), count] for m, count in ROWS)],
        [["time", "count"], *([m.time(), count] for m, count in ROWS)],
        [["time", "count"], *([m - START, count] for m, count in ROWS)],
    ],
)
def test_layouts_of_one_load(load, workbook, rows):
    assert load.counts(workbook(Data=rows)) == EXPECTED


def test_a_number_cell_is_never_ambiguous(load, workbook):
    rows = [["time", "seconds"], [time(9), 1.234], [time(9, 0, 7), 2.125]]
    assert list(load(workbook(Log=rows)).work_seconds) == [1.234, 2.125]


def test_sheets(load, workbook):
    assert load.counts(workbook(About=PREAMBLE, Empty=[], Data=TABLE)) == EXPECTED
    both = workbook(Monday=TABLE[:3], Tuesday=TABLE)
    assert "--sheet: Monday, Tuesday" in load.refusal(both)
    assert load.counts(both, "--sheet tuesday") == EXPECTED
    assert "It has Monday, Tuesday" in load.refusal(both, "--sheet Friday")


def rewritten(content, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return file.getvalue()


def test_a_wrong_stated_size_loses_no_row(load, workbook):
    def shrink(xml):
        assert b'"A1:B4"' in xml
        return xml.replace(b'"A1:B4"', b'"A1:B2"')

    assert load.counts(rewritten(workbook(Data=TABLE), shrink)) == EXPECTED


@pytest.mark.parametrize(
    ("change", "words"),
    [(lambda xml: xml[:-200], "a damaged xlsx file"), (lambda xml: xml + b" " * 2**26, "unzipped")],
)
def test_refusals(load, workbook, change, words):
    assert words in load.refusal(rewritten(workbook(Data=TABLE), change))


def test_readings_from_a_workbook_equal_those_from_csv(plan, workbook):
    rows = [["seconds", "orders", "cpu"], [0, 0, (0.2, "0%")], [60, 90, (0.95, "0%")], [900, 0]]
    results = [
        plan(f"what-if --readings {plan.write('r', content)}", app(bus(), cpu()))
        for content in (workbook(Run=rows), "seconds,orders,cpu\n0,0,20\n60,90,95\n900,0,\n")
    ]
    assert results[0] == results[1]
    assert results[0]["peakReplicas"] > 1

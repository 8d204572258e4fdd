import pytest

from azext_scaleplan.cli.load_file import hints_of
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.iac.batch import read_resources
from azext_scaleplan.loads.readings import read_readings
from dev.experiments import options_of
from dev.samples import app, bus, cpu, custom, http

EXPECTED = [(0, 0), (60, 1), (75, 4), (90, 8), (105, 16), (120, 32), (135, 50), (510, 0)]


def run(plan, content, document=None):
    result = plan(f"what-if --readings {plan.write('r.csv', content)}", document or app(bus()))
    return [(step["seconds"], step["replicas"]) for step in result["timeline"]]


@pytest.mark.parametrize(
    "content",
    [
        "seconds,orders\n0,0\n60,1200\n240,0\n900,0\n",
        "Orders,Time\n0,0\n1200,60\n0,240\n0,900",
        "t,orders,x\ns,messages,y\n0e0,0,1\n6.0E+01,1200,1\n240,0,1\n900,0,1\n",
        "Date,Time,orders\n2027-01-04,23:59,0\n2027-01-05,00:00,1200\n2027-01-05,00:03,0\n"
        "2027-01-05,00:14,0\nTotal,,1200\n",
        "time,orders\n23:59,0\n00:00,1200\n00:03,0\n00:14,0\n",
        "exported,seconds,orders\n2027-01-04,0,0\n2027-01-04,60,1200\n2027-01-04,240,0\n"
        "2027-01-04,900,0\n",
        "t,depth\n0,0\n60,1200\n240,0\n900,0\n",
        "minutes,orders\n0,0\n1,1200\n4,0\n15,0\n",
        "time,orders\n0s,0\n1m,1200\n4m,0\n15m,0\n",
        "time,orders\n09:00,0\n09:01,1200\n09:04,0\n09:15,0\n",
        "seconds,orders\n900,0\n60,1200\n0,0\n240,0\n240,0\n",
        "seconds,orders\n0,0\n60,1200\n100,\n240,0\n900,\n",
        'seconds,orders\n0,0\n60,"1,200"\n240,0\n900,0\n',
        "seconds;orders\n0;0\n60;1.200,0\n240;0\n900;0\n",
        "seconds\torders\n0\t0\n60\t1 200\n240\t0\n900\t0\n",
        "Queue depth\nExported,2027-01-04\n\n,,\n,seconds,orders\n,0,0\n,60,1200\n,240,0\n,900,0\n",
        "seconds,orders,note\n0,0,calm\n60,1200,import\n240,0,\n900,0,\n",
        "seconds,orders\r\n0,0\r\n60,1200\r\n240,0\r\n900,0\r\n".encode("utf-16"),
        "time,orders\n1800000000,0\n1800000060,1200\n1800000240,0\n1800000900,0\n",
        "time,orders\n2027-01-04T09:00:00Z,0\n2027-01-04T10:01:00+01:00,1200\n"
        "2027-01-04T09:04:00.0000000Z,0\n2027-01-04T09:15:00Z,0\n",
        'TimeGenerated [UTC],orders\n"1/24/2027, 11:59:00 PM",0\n"1/25/2027, 12:00:00 AM",1200\n'
        '"1/25/2027, 12:03:00 AM",0\n"1/25/2027, 12:14:00 AM",0\n',
        "Zeit;orders\n04.01.2027 09:00;0\n04.01.2027 09:01;1200\n04.01.2027 09:04;0\n04.01.2027 "
        "09:15;0\n",
    ],
)
def test_spellings_of_one_run(plan, content):
    assert run(plan, content) == EXPECTED


def test_a_failed_read_freezes_the_count(plan):
    assert run(plan, "t,orders\n0,80\n60,error\n3000,ERROR\n") == [(0, 0), (30, 1), (45, 4)]


def test_flags_settle_an_ambiguous_file(plan):
    plan.write("app", app(bus()))
    plan.write("r", "t;orders\n7/11/2027 0:30;1.200\n7/11/2027 2:30;0\n")
    (resource,) = read_resources(str(plan.folder / "app"))
    hints = hints_of(options_of("--date-order dmy --decimal-mark comma"), "America/New_York")
    series = read_readings(str(plan.folder / "r"), read_definition(resource), hints)
    # The clocks went back that night.
    assert (series.seconds, series.values) == ([0, 3 * 3600], {"orders": [1200, 0]})
    assert (series.epoch, series.zoned) == (1825561800, True)


def test_readings_need_a_rule(plan):
    assert plan.error("what-if --readings r.csv", app())[0] == 2


def test_decimal_commas(plan):
    source = {"serverAddress": "https://a.example", "query": "load"}
    document = app(custom("prometheus", "load", threshold=0.5, **source))
    assert run(plan, "t;load\n0;1,5\n100;1,5\n", document)[-1] == (45, 3)


def test_a_quiet_year_is_accepted(plan):
    assert run(plan, "t,orders\n0,0\n31000000,1\n31000100,1\n") == [(0, 0), (31000020, 1)]


@pytest.mark.parametrize(
    ("content", "document", "words"),
    [
        ("", None, "is empty"),
        ("0,5\n60,5\n", None, "no header"),
        ("t,orders\nn/a,5\n60,5\n90,5\n", None, "line 2, column 1"),
        ("t,orders\n#REF!,5\n60,5\n90,5\n", None, "line 2, column 1"),
        ("t,orders\n0,\n60,\n", None, "is empty"),
        ("t,orders\n0,5\n", None, "second time"),
        ("t,orders\n0,5\n60,-5\n", None, "line 3, column 2: the value is negative"),
        ("t,orders\n0,5\n60,lots\n", None, "line 3, column 2: the value is not a number"),
        ("t,orders\n0,5\n60,1,200\n", None, "line 3: more values"),
        ("t,orders\n0,5\n0,6\n9,6\n", None, "same time and another value"),
        ("t;orders\n0;5\n60;1.200\n", None, "thousands or a decimal"),
        ("t,orders\n1/2/2027 9:00,5\n1/3/2027 9:00,5\n", None, "day/month or month/day"),
        ("t,orders\n2027-01-04 09:00,5\nsoon,5\n", None, "line 3, column 1: this is not a time"),
        ("t,orders\n0,5\n99999999,5\n", None, "366 days"),
        ("t,orders,wbe\n0,5,5\n9,5,5\n", app(bus(), http()), "column 3 names no rule"),
        ("t,cpu\n0,0.8\n9,0.9\n", app(cpu()), "every value is under 1"),
        (b"PK\x03\x04", None, "Save the sheet as CSV"),
    ],
)
def test_refusals(plan, content, document, words):
    line = f"what-if --readings {plan.write('r.csv', content)}"
    code, message = plan.error(line, document or app(bus()))
    assert code == 1
    assert words in message


def test_a_row_of_units_is_not_the_header(plan):
    document = app(bus(), http(name="web"))
    rows = "0,40,0\n100,40,0\n"
    plain = run(plan, "t,orders,web\n" + rows, document)
    assert run(plan, ",orders,web\ns,messages,requests\n" + rows, document) == plain
    assert plain[-1][1] == 2

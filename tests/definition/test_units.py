import pytest

from azext_scaleplan.definition import prose, units
from azext_scaleplan.definition.errors import UsageError


@pytest.mark.parametrize(
    ("parse", "values"),
    [
        (
            units.parse_duration,
            {"90": 90, "90s": 90, "250ms": 0.25, "2m": 120, "2 min": 120, "1h30m": 5400}
            | {"7d": 604800, "PT5M": 300, "P1DT1H": 90000, "0": 0, "1.5h": 5400},
        ),
        (units.parse_rate, {"50": 50, "50/s": 50, "3000/min": 50, "36/h": 0.01, "12k/min": 200}),
        (units.parse_count, {"12000": 12000, "12,000": 12000, "12k": 12000, "1.5M": 1_500_000}),
        (units.parse_percent, {"80": 80, "80%": 80, "0": 0, "1": 1, "0.5%": 0.5, "99.9": 99.9}),
        (units.parse_quantity, {"0.5": 0.5, "500m": 0.5, "512Mi": 2**29, "1G": 1e9}),
        (units.parse_time_of_day, {"07:00": 25200, "7:00": 25200, "23:59:59": 86399}),
    ],
)
def test_spellings(parse, values):
    assert {text: parse(text) for text in values} == values


@pytest.mark.parametrize(
    ("parse", "texts"),
    [
        (units.parse_duration, ["", "-5", "5 parsecs", "P1M", "PT", "1h30", "nan", "inf", "400d"]),
        (units.parse_whole_seconds, ["250ms", "1.5"]),
        (units.parse_rate, ["50/week", "/s", "50/", "50s", "-1/s"]),
        (units.parse_count, ["-5", "1.5", "12,5", "12.000", "5m", "1e3", "10s", "9" * 400]),
        (units.parse_percent, ["0.95", "-1", "%"]),
        (units.parse_quantity, ["1GB", "Gi"]),
        (units.parse_time_of_day, ["24:00", "7", "7:60"]),
    ],
)
def test_refusals(parse, texts):
    for text in texts:
        with pytest.raises(UsageError, match="'"):
            parse(text)


def test_rounding_ignores_float_noise():
    assert (units.round_down(0.3 / 0.1), units.round_up(1.1 * 100)) == (3, 110)


def test_prose():
    assert [prose.number(n) for n in (0, 12000, 2.5, 0.0019)] == ["0", "12,000", "2.5", "0.0019"]
    assert [prose.duration(s) for s in (0.25, 90, 135, 5400)] == [
        "0.25 s",
        "90 s",
        "2 min 15 s",
        "1 h 30 min",
    ]
    assert prose.rate(2 / 60, "messages") == "2 messages a minute"
    assert prose.counted(1, "entries") == "1 entry"

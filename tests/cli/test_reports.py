import re
import shlex
from html import unescape

import pytest
from markdown_it import MarkdownIt

from azext_scaleplan.cli.shown_command import shown_command
from azext_scaleplan.views.markdown import LONGEST_COMMENT
from dev.samples import app, bus

WORK = "--processing-time 10 --concurrency 4"
BACKLOG = f"what-if --queue-depth 600 --drain-within 10m {WORK}"
MARKUP = [
    "<img src=x onerror=alert(1)>",
    "</style></title></pre><script>alert(1)</script>",
    "[link](https://example.com) ![](x) www.example.com",
    "a|b `c` ``` **d** _e_ ~~f~~ \\",
    "@team #1 :smile: $x$ &amp;",
    "# heading",
    "1. item",
    "- item",
]


@pytest.fixture
def report(plan):
    def written(suffix, line, document):
        path = plan.folder / f"plan.{suffix}"
        plan(f"{line} --report {shlex.quote(str(path))}", document)
        return path.read_text(encoding="utf-8")

    return written


def rendered(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def words_of(html):
    return unescape(re.sub("<[^>]*>", "", html))


@pytest.mark.parametrize("suffix", ["html", "md"])
def test_a_report_holds_the_result_with_the_verdict_first(plan, report, suffix):
    line = f"{BACKLOG} --max-replicas 10"
    text, result = report(suffix, line, app(bus())), plan(line, app(bus()))
    words = words_of(rendered(text) if suffix == "md" else text.partition("<main>")[2]).strip()
    assert re.match("Passed:? what-if for worker", words)
    for said in (
        result["summary"].removeprefix("Passed. "),
        result["apply"]["command"],
        result["apply"]["rollback"],
        *(item["message"] for item in result["findings"] + result["assumptions"]),
    ):
        assert said in words
    assert report(suffix, line, app(bus())) == text


@pytest.mark.parametrize("suffix", ["html", "md"])
@pytest.mark.parametrize("name", MARKUP)
def test_names_stay_text(plan, report, suffix, name):
    def html_for(name):
        loads = [{"name": name, "queue-depth": 600, "processing-time": 10}]
        loads.append({"name": "held", "queue-depth": 5})
        line = f"what-if --scenario {plan.write('loads.json', {'loads': loads})}"
        text = report(suffix, line, app(bus(name=name), name=name))
        # And inside the command that applies a change.
        text += report(suffix, f"{BACKLOG} --target 4", app(bus(queueName=name)))
        return rendered(text) if suffix == "md" else text

    def tags(html):
        return [tag for tag in re.findall(r"<(/?\w+)", html) if not tag.endswith("code")]

    html = html_for(name)
    assert tags(html) == tags(html_for("plain"))
    assert f"what-if for {name}" in words_of(html)
    assert f"Rule '{name}' asks" in words_of(html)
    if suffix == "md":
        outside_code = words_of(re.sub("(?s)<code.*?</code>", "", html))
        assert not re.search(r"@team|#1|:smile:|www\.|https:|\$x", outside_code)


def test_a_summary_that_begins_like_a_list_stays_a_paragraph(report):
    text = report("md", f"what-if --queue-depth 600 {WORK}", app(bus(), name="1. item"))
    assert "<p>1. item peaks at" in rendered(text)


def test_a_month_is_a_small_page(plan, report):
    rows = "".join(f"{minute * 60},{minute * 7919 % 900}\n" for minute in range(30 * 1440))
    readings = plan.write("month.csv", f"seconds,orders\n{rows}")
    for load in (f"--readings {readings}", f"--arrival-rate 3/min --duration 30d {WORK}"):
        assert len(report("html", f"what-if {load}", app(bus()))) < 30_000


def test_fifty_loads_fit_a_comment(plan, report):
    loads = [{"name": f"load{count}", "queue-depth": 100 * count} for count in range(1, 51)]
    scenario = plan.write("loads.json", {"loads": loads})
    text = report("md", f"what-if --scenario {scenario} --drain-within 5m {WORK}", app(bus()))
    assert len(text) <= LONGEST_COMMENT
    assert "load50" in text
    assert "left out to fit a comment" in text


def test_messages_that_are_never_done_are_marked(report):
    text = report("html", f"what-if --queue-depth 5 {WORK}", app(bus(activationMessageCount=5)))
    assert "never done" in text
    assert "never done" not in report("html", BACKLOG, app(bus()))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plan.txt", "ends in .html or .md"),
        ("missing/plan.md", "there is no folder"),
        ("README.md", "not an earlier report"),
        ("folder.md", "it is a folder"),
    ],
)
def test_nothing_else_is_overwritten(plan, name, text):
    plan.write("README.md", "# Mine")
    (plan.folder / "folder.md").mkdir()
    paths = shlex.join(str(plan.folder / path) for path in ("first.html", name))
    code, message = plan.error(f"{BACKLOG} --report {paths}", app(bus()))
    assert (code, text in message) == (2, True)
    assert (plan.folder / "README.md").read_text() == "# Mine"
    assert not (plan.folder / "first.html").exists()


def test_an_input_is_not_overwritten(plan):
    path = plan.write("app.md", app(bus()))
    assert plan.error(f"{BACKLOG} --file {path} --report {path}")[0] == 2
    assert plan(f"{BACKLOG} --file {path}")["passed"]


def test_a_body_file_is_not_overwritten(plan):
    path = shlex.quote(str(plan.folder / "plan.md"))
    line = f"{BACKLOG} --cooldown-period 60 --body-file {path} --report {path}"
    assert plan.error(line, app(bus()))[0] == 2
    assert not (plan.folder / "plan.md").exists()


def test_an_error_leaves_the_earlier_report(plan, report):
    text = report("md", BACKLOG, app(bus()))
    path = plan.folder / "plan.md"
    plan.error(f"what-if --max-wait 5 --report {shlex.quote(str(path))}", app(bus()))
    assert path.read_text(encoding="utf-8") == text


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("--queue-depth 600 --burst 12k@07:00 --metric cpu=85", None),
        ("--srm queueName=orders password=hunter2", "--srm queueName=orders 'password=***'"),
        ("--srm=host=amqp://me:hunter2@mq", "--srm 'host=***'"),
        ("--scale-rule-meta a=hunter2", "--scale-rule-meta 'a=***'"),
        (
            "--sra connection=bus-connection key=hunter2",
            "--sra connection=bus-connection 'key=***'",
        ),
        ("-p main.bicepparam admin=hunter2", "-p main.bicepparam 'admin=***'"),
        ("-padmin=hunter2", "-p 'admin=***'"),
        ("""--parameters '{"admin": {"value": "hunter2"}}'""", "--parameters '***'"),
        ("--query '{a: summary}'", None),
    ],
)
def test_the_shown_command_has_no_credential(typed, shown):
    command = "containerapp scale-plan what-if"
    assert shown_command(shlex.split(f"{command} {typed}")) == f"az {command} {shown or typed}"


def test_measured_replicas_are_drawn_with_their_gaps(plan, report):
    times = [f"2026-11-02T09:{minute:02}:00Z" for minute in range(60)]
    load = plan.write("load.csv", "time,messages\n" + "".join(f"{time},60\n" for time in times))
    data = [{"timeStamp": time, "maximum": 9} for time in times[:20] + times[30:]]
    metric = {"name": {"value": "Replicas"}, "timeseries": [{"data": data}]}
    measured = plan.write("replicas.json", {"interval": "PT1M", "value": [metric]})
    line = f"what-if --load {load} --measured {measured} {WORK}"
    text = report("html", line, app(bus()))
    assert "measured peak 9" in text
    assert re.search('class="other" d="([^"]*)"', text)[1] == "M0 100H333M500 100H1000"
    assert re.search("Accuracy  Poor(?s:.*) measured +predicted\n", plan.page(line, app(bus())))

"""The expected values are those that Terraform's documentation gives, or that follow from it."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from azext_scaleplan.definition.errors import InputError
from azext_scaleplan.definition.unknown import MORE, Unknown, holds_unknown
from azext_scaleplan.iac.contents import FileOptions
from azext_scaleplan.iac.templates.limits import Budget, LimitError
from azext_scaleplan.iac.terraform import functions
from azext_scaleplan.iac.terraform.expressions import ExpressionEvaluator
from azext_scaleplan.iac.terraform.parser import parse_file
from azext_scaleplan.iac.terraform.source import read_terraform_text
from azext_scaleplan.iac.terraform.values import from_plain, plain


def evaluate(text, **names):
    """Any name that is not given is unknown."""
    evaluator = ExpressionEvaluator(
        Budget(), bound={key: from_plain(item) for key, item in names.items()}
    )
    attribute = parse_file(f"value = {text}", "test.tf").attributes["value"]
    return plain(evaluator.attribute(attribute), evaluator.budget)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - -1", 8),
        ("32-20", 12),
        ("[ceil(100 * 1.1), floor(0.29 * 100), floor(1 / 3 * 3)]", [110, 29, 1]),
        ('basename("modules/app/")', "app"),
        ("[1] == []", False),
        ("7 / 2", 3.5),
        ("6 / 2", 3),
        ("-7 % 3", -1),
        ('"4" * 2', 8),
        ("1e2", 100),
        ("(1\n  + 2 # two\n  /* three */ * 3)", 7),
        ('[\n  true # one\n  # two\n  ? "#a"\n  : "// b"\n]', ["#a"]),
        ("{\n  for v in [1] :\n  v\n  => v\n  - 1\n}", {"1": 0}),
        ('1 == "1"', False),
        ("1 == true", False),
        ("!(2 >= 3) && 1 != 2", True),
        ("null == null", True),
        ('"" == null', False),
        ("false ? [][0] : 2", 2),
        ('"a\\n\\"\\u00e9 $${x} %%{y} $5"', 'a\n"é ${x} %{y} $5'),
        ('"${1}"', 1),
        ('"n${1}${true}"', "n1true"),
        ('"%{ if 1 > 2 }a%{ else }b%{ endif }c"', "bc"),
        ('"%{ for i, x in ["a", "b"] ~}  ${i}${x}%{ endfor }"', "0a1b"),
        ('<<-EOT\n    a "${upper("b")}" \\n\n      c\n    EOT\n', 'a "B" \\n\n  c\n'),
        ('{a = 1, "b c" : 2, (upper("d")) = 3, for = 4}', {"a": 1, "b c": 2, "D": 3, "for": 4}),
        ("[for k, v in {b = 1, a = 2} : k]", ["a", "b"]),
        ("[for i, v in [5, 6, 7] : v if i > 0]", [6, 7]),
        ('{for k, v in toset(["y", "x", "y"]) : k => v}', {"x": "x", "y": "y"}),
        ("{for v in [1, 2, 3] : v % 2 => v...}", {"1": [1, 3], "0": [2]}),
        ("[{a = [1]}, {a = [2]}][*].a[0]", [1, 2]),
        ("[{a = [1]}, {a = [2]}].*.a[0]", [1]),
        ("{a = 1}[*].a", [1]),
        ("null[*]", []),
        ("[4, 5].1", 5),
        ("try({}.a, null.b, 3)", 3),
        ("try({a = {}.b}, 3)", 3),
        ("try(null, 3)", None),
        ('can(regex("^a", "ba"))', False),
        ("max([1, 9, 3]...)", 9),
        ("merge({a = 1, b = 1}, null, {b = 2})", {"a": 1, "b": 2}),
        ('lookup({a = 1}, "b", 2)', 2),
        ('coalesce(null, "", 0, 1)', 0),
        ("coalescelist([], [1])", [1]),
        ('compact(["a", "", null])', ["a"]),
        ("concat([1], flatten([[2, [3]], 4]))", [1, 2, 3, 4]),
        ("distinct([2, 1, 2])", [2, 1]),
        ("element([1, 2, 3], 4)", 2),
        ("[one([]), one([1])]", [None, 1]),
        ("[keys({b = 1, a = 2}), values({b = 1, a = 2})]", [["a", "b"], [2, 1]]),
        ('zipmap(["a"], [1])', {"a": 1}),
        ('setproduct(["a"], [1, 2])', [["a", 1], ["a", 2]]),
        ("[range(3), range(3, 1), range(1, 8, 3)]", [[0, 1, 2], [3, 2], [1, 4, 7]]),
        ("slice(reverse([1, 2, 3]), 0, 2)", [3, 2]),
        ("[contains([1], 1), alltrue([]), anytrue([false])]", [True, True, False]),
        ('[tostring(5), tonumber("5"), tobool("true"), tostring(null)]', ["5", 5, True, None]),
        ('format("%s-%02d-%v%%", "a", 3, true)', "a-03-true%"),
        ('join("-", split(",", "a,b"))', "a-b"),
        ('[replace("a-b", "-", ""), replace("a1", "/[0-9]/", "x")]', ["ab", "ax"]),
        ('[substr("hello", 1, 3), substr("hello", -2, -1)]', ["ell", "lo"]),
        ('title(trimspace(trimsuffix(" tcp x", "x")))', "Tcp"),
        ("[ceil(1.2), floor(1.8), min(2, 1), sum([1, 2]), length({a = 1})]", [2, 1, 1, 3, 1]),
        ('jsonencode({b = [1], a = "x"})', '{"a":"x","b":[1]}'),
        ('jsondecode("{\\"a\\": 1}").a', 1),
        ('yamldecode("a: [1]").a', [1]),
        # What is unknown does not reach these results.
        ("false && x", False),
        ("x || true", True),
        ("x ? 2 : 2", 2),
        ("merge(x, {a = 1}).a", 1),
        ("{a = 1, b = x}.a", 1),
        ("{a = 1, b = [][0]}.a", 1),
        ("length([x, x])", 2),
        ('"a${x}" != ""', True),
        ("jsondecode(jsonencode({a = 1, b = x})).a", 1),
        ('jsondecode("{\\"a\\": 1, \\"b\\": \\"${x}\\"}").a', 1),
    ],
)
def test_a_known_value(text, expected):
    assert repr(evaluate(text)) == repr(expected)


@pytest.mark.parametrize(
    "text",
    [
        "x + 1",
        "x ? 1 : 2",
        "x == null",
        "try(x.a, 5)",
        "can(x.a)",
        "try(timestamp(), 5)",
        "try(provider::a::b(1), 5)",
        'try(format("%q", "a"), 5)',
        'can(regex("(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"))',
        "coalesce(x, 5)",
        'lookup(x, "a", 5)',
        'lookup({(x) = 1}, "a", 5)',
        "merge({a = 1}, x).a",
        "merge({a = 1}, x ? {a = 2} : {}).a",
        "length(concat([1], x))",
        "length([for v in [1] : v if x])",
        "length(flatten([x]))",
        "length(compact([x]))",
        "length(toset([x, y]))",
        "length(distinct([x, 1]))",
        "concat(x, [1])[0]",
        'contains(["a"], x)',
        "{for k, v in {a = 1} : k => v if x}.a",
        "1 / 0",
        "10 % 0.1",
        "sort([]) == []",
        'file("/etc/hostname")',
    ],
)
def test_an_unknown_value_is_never_a_default(text):
    assert isinstance(evaluate(text), Unknown)


def test_a_list_that_may_have_more_keeps_what_is_in_sight():
    assert evaluate("concat([1], x ? [2] : [])") == [1, 2, MORE]


LEAVES = st.sampled_from(
    ["0", "1", "-3", "2.5", "true", "null", '""', '"a"', '"1"', '"/a/"', '"%d"', "[]", "{}", "x"]
)
FUNCTIONS = [
    *filter(str.isidentifier, [*functions._ON_VALUES, *functions._ON_KNOWN_DATA]),
    *("try", "can", "file", "templatefile"),
]
FORMS = [
    *(
        f"(@ {operator} @)"
        for operator in ["+", "-", "*", "/", "%", "<", ">=", "==", "!=", "&&", "||"]
    ),
    *("(!@)", "(@ ? @ : @)", "[@, @]", "{a = @, b = @}", "{(@) = @}", "(@)[@]", "(@).a", "(@)[*]"),
    *('"t${@}"', "[for k, v in @ : [k, v] if @]", "[for v in @ : @]", "{for v in @ : (@) => v...}"),
    *("{for k, v in @ : k => v if @}", '"%{ if @ }a%{ endif }"', "merge((@)...)"),
    *(f"{name}({', '.join('@' * count)})" for name in FUNCTIONS for count in (1, 2, 3)),
]


def filled_in(form, parts):
    for part in parts:
        form = form.replace("@", part, 1)
    return form


EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: st.builds(
        filled_in,
        st.sampled_from(FORMS[:26]) | st.sampled_from(FORMS),
        st.tuples(inner, inner, inner),
    ),
    max_leaves=12,
)


def agrees(partial, whole):
    """Whether all that is known of a value holds for the value in full."""
    if isinstance(partial, Unknown) or isinstance(whole, Unknown):
        return True
    if isinstance(partial, list) and isinstance(whole, list):
        is_open = any(item is MORE for item in (*partial, *whole))
        return is_open or (len(partial) == len(whole) and all(map(agrees, partial, whole)))
    if isinstance(partial, dict) and isinstance(whole, dict):
        is_open = holds_unknown([*partial, *whole])
        return is_open or all(agrees(partial.get(k), whole.get(k)) for k in {*partial, *whole})
    return partial == whole


@settings(max_examples=400)
@given(EXPRESSIONS, st.sampled_from([True, False, 0, 2, "", "a", None, [], ["a", "a"], {"a": 1}]))
def test_no_expression_crashes_and_what_is_known_holds_for_any_input(text, x):
    with contextlib.suppress(LimitError):
        partial, whole = evaluate(text), evaluate(text, x=x)
        # `try` takes its first argument to be sound unless that is unknown as a whole.
        assert agrees(partial, whole) or "try(" in text or "can(" in text


RESOURCES = [
    'resource "azurerm_container_app" "a" {\n name = @\n identity = @\n template {\n'
    ' min_replicas = @\n dynamic "custom_scale_rule" {\n for_each = @\n content {\n'
    " name = custom_scale_rule.key\n metadata = @\n}\n}\n}\n}",
    'resource "azurerm_container_app_job" "a" {\n for_each = @\n event_trigger_config = @\n'
    " secret = @\n name = @\n template = @\n}",
    'resource "azapi_resource" "a" {\n type = "Microsoft.App/containerApps@1"\n count = @\n'
    " sensitive_body = @\n body = {properties = {configuration = @, template = {scale = @}}}\n}",
    'variable "v" {\n type = @\n default = @\n}\nresource "azapi_resource" "a" {\n'
    ' type = "Microsoft.App/jobs@1"\n body = var.v\n}',
]


@settings(max_examples=150)
@given(st.sampled_from(RESOURCES), st.lists(EXPRESSIONS, min_size=5, max_size=5))
def test_no_resource_crashes_or_goes_unmentioned(form, parts):
    text = filled_in(form.replace("@1", "VERSION"), parts).replace("VERSION", "@1")
    contents = read_terraform_text(text, "main.tf", FileOptions())
    assert contents.resources or contents.skipped


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'{}[]()"=$%~.,*\n #a1<', "for ", "<<E\n", "\nE\n"]), max_size=20))
def test_any_text_is_read_or_refused(pieces):
    with contextlib.suppress(InputError):
        contents = read_terraform_text(
            "max_replicas = " + "".join(pieces), "main.tf", FileOptions()
        )
        assert len(contents.resources) == 1

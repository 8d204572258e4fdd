import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from azext_scaleplan.definition.unknown import MORE, Unknown, holds_unknown
from azext_scaleplan.iac.templates import functions
from azext_scaleplan.iac.templates.limits import Budget, LimitError
from azext_scaleplan.iac.templates.scope import Scope
from azext_scaleplan.iac.templates.syntax import Call, ExpressionError, Member, parse

TEMPLATE = {
    "parameters": {"open": {"type": "string"}},
    "variables": {"sizes": {"Small": 1, "large": 9}, "list": [3, 1, 2]},
}
OPEN, SIZES, LIST = "parameters('open')", "variables('sizes')", "variables('list')"
X = "lambdaVariables('x')"


def value_of(expression, **supplied):
    suppliers = {name: (lambda value=value: value) for name, value in supplied.items()}
    return Scope(TEMPLATE, suppliers, Budget()).value(f"[{expression}]")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("concat('it''s', '-', 5)", "it's-5"),
        (f"concat({LIST}, createArray(4))", [3, 1, 2, 4]),
        ("format('{0}-{{x}}-{1:D2}-{0}', 'a', 7)", "a-{x}-07-a"),
        (f"{SIZES}.small", 1),
        ("json('.25')", 0.25),
        (f"{SIZES}['LARGE']", 9),
        (f"{LIST}[sub(length({LIST}), 1)]", 2),
        ("createArray(div(-7, 2), mod(-7, 2), mul(3, add(1, 1)))", [-3, -1, 6]),
        (f"createArray(min({LIST}), max(4, 8), first({LIST}), last('abc'))", [1, 8, 3, "c"]),
        ("createArray(int('12'), bool('True'), json('0.5'), json('null'))", [12, True, 0.5, None]),
        ("createArray(string(true()), string(createObject('a', 1)))", ["True", '{"a":1}']),
        ("if(and(true(), not(empty('x')), or(false(), less(1, 2))), 'y', div(1, 0))", "y"),
        ("createArray(equals('a', 'A'), equals(1, true()), startsWith('Ab', 'a'))", [0, 0, 1]),
        (
            f"createArray(contains({SIZES}, 'SMALL'), contains('Ab', 'a'), contains({LIST}, 2))",
            [1, 0, 1],
        ),
        (f"coalesce(tryGet({SIZES}, 'none', 'deeper'), tryGet({LIST}, 7), 'else')", "else"),
        ("createArray(take('abc', 2), skip('abc', 2), substring('abcd', 1, 2))", ["ab", "c", "bc"]),
        ("join(split(replace(toUpper(trim(' a.b ')), 'B', 'c'), '.'), '+')", "A+c"),
        (
            "createArray(padLeft(7, 3, '0'), indexOf('aBc', 'b'), lastIndexOf('aa', 'a'))",
            ["007", 1, 1],
        ),
        ("base64ToString(base64('é'))", "é"),
        (f"union({LIST}, range(2, 3))", [3, 1, 2, 4]),
        (f"intersection({LIST}, range(2, 3))", [3, 2]),
        (
            """union(json('{"a":{"b":1,"c":[1]}}'), json('{"A":{"c":[2]}}'))""",
            {"a": {"b": 1, "c": [2]}},
        ),
        ("""shallowMerge(json('[{"a":{"b":1}},{"a":{"c":2}}]'))""", {"a": {"c": 2}}),
        (f"items({SIZES})[0]", {"key": "large", "value": 9}),
        (f"map(filter({LIST}, lambda('x', greater({X}, 1))), lambda('x', mul({X}, 2)))", [6, 4]),
        (f"reduce({LIST}, 0, lambda('sum', 'x', add(lambdaVariables('sum'), {X})))", 6),
        (f"sort({LIST}, lambda('x', 'y', less({X}, lambdaVariables('y'))))", [1, 2, 3]),
        (f"toObject(range(1, 1), lambda('x', string({X})))", {"1": 1}),
        (f"flatten(createArray({LIST}, createArray()))", [3, 1, 2]),
        (
            "resourceId('s', 'g', 'Microsoft.A/b/c', 'x', 'y')",
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.A/b/x/c/y",
        ),
        # What is not known spreads only as far as it must.
        (f"if({OPEN}, 5, 5)", 5),
        (f"or({OPEN}, true())", True),
        (f"and({OPEN}, false())", False),
        (f"empty(concat('ca-', {OPEN}))", False),
        (f"equals(format('ca-{{0}}', {OPEN}), 'prod')", False),
        (f"length(createArray({OPEN}, 1))", 2),
        (f"createObject('a', {OPEN}, 'b', 2).b", 2),
        (f"union({OPEN}, {SIZES}).large", 9),
        (f"if({OPEN}, createObject('a', 1, 'b', 2), createObject('a', 1)).a", 1),
        (f"concat({LIST}, {OPEN})", [3, 1, 2, MORE]),
    ],
)
def test_values(expression, expected):
    found = value_of(expression)
    assert (found, isinstance(found, Unknown)) == (expected, False)


@pytest.mark.parametrize(
    "expression",
    [
        f"if({OPEN}, 1, 2)",
        f"union({SIZES}, {OPEN}).large",
        f"tryGet(union({OPEN}, {SIZES}), 'other')",
        f"length(concat({LIST}, {OPEN}))",
        f"concat({OPEN}, {LIST})[0]",
        f"contains(createArray({OPEN}), 'a')",
        f"length(take({OPEN}, 3))",
        "resourceGroup().location",
        "uniqueString('a')",
        "reference('bus').name",
        "someNewFunction(1)",
        f"{SIZES}.missing",
        "div(1, 0)",
    ],
)
def test_unknown_values(expression):
    assert isinstance(value_of(expression), Unknown)


@pytest.mark.parametrize("place", ["{}", "createArray({})", "reduce(createArray(), {0}, {0})"])
def test_a_lambda_is_not_a_value(place):
    with pytest.raises(ExpressionError, match="where a value belongs"):
        value_of(place.format("lambda('x', 1)"))


NAMES = st.from_regex(r"[a-z][a-z0-9_]{0,5}", fullmatch=True)
LITERALS = st.text(max_size=8) | st.integers(-(10**18), 10**18)
FUNCTIONS = sorted({*functions._TOLERANT, *functions._EXACT, "if"})


def trees(names, leaves):
    def branches(children):
        calls = st.builds(Call, names, st.lists(children, max_size=3).map(tuple))
        return calls | st.builds(Member, calls, children)

    return st.recursive(leaves, branches, max_leaves=10)


def spelled(node, gap=""):
    if isinstance(node, Call):
        arguments = f"{gap},".join(spelled(item, gap) for item in node.arguments)
        return f"{node.name}{gap}({arguments}{gap})"
    if isinstance(node, Member):
        return f"{spelled(node.holder, gap)}[{gap}{spelled(node.key, gap)}]"
    return "'" + node.replace("'", "''") + "'" if isinstance(node, str) else str(node)


@given(trees(NAMES, LITERALS), st.sampled_from(["", " ", "\n\t"]))
def test_what_is_spelled_is_parsed_back(tree, gap):
    assert parse(f"[{spelled(tree, gap)}]") == tree


@settings(max_examples=500)
@given(st.text("ab1-'(),.[] \n$é", max_size=20))
def test_any_text_parses_or_is_refused_without_being_quoted(text):
    try:
        tree = parse(f"[{text}]")
    except ExpressionError as error:
        assert str(error).rstrip("0123456789") == "an expression is not valid at its character "
    else:
        assert isinstance(tree, str | int | float | Call | Member)


LEAVES = st.sampled_from(
    [0, 1, 2, "", "a", "ab", "Small", Call("true", ()), Call("null", ())]
    + [Call("variables", (name,)) for name in TEMPLATE["variables"]]
    + [Call("parameters", ("open",))] * 4
)


@settings(max_examples=1500)
@given(
    trees(st.sampled_from(FUNCTIONS), LEAVES),
    st.sampled_from(["", "a", 0, 2, True, False, [], [1], {}, {"Small": 2}]),
)
def test_a_known_result_does_not_depend_on_what_is_unknown(tree, actual):
    try:
        without, with_value = value_of(spelled(tree)), value_of(spelled(tree), open=actual)
    except LimitError:
        return
    # With a value it may be unknown, where Azure would fail on it.
    if not holds_unknown([without, with_value]):
        assert without == with_value

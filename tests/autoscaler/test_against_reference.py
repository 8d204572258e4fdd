"""The autoscaler skips quiet time and keeps a running peak. This model does neither."""

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from azext_scaleplan.autoscaler.policy import policy_of
from azext_scaleplan.autoscaler.replay import Start, replay, stepped
from azext_scaleplan.definition.reader import read_definition
from azext_scaleplan.definition.resource import read_resource
from dev.samples import app, bus


def reference(low, high, polling, cooldown, rules, rows, n, poll_at, sync_at, end, fast):
    """In half-seconds: polls fall on whole seconds, and passes between them."""
    floor, last_active, memory, changes = max(1, low), None, None, [(0, n)]
    for tick in range(2 * end + 1):
        now, before = tick / 2, n
        values = [row for since, row in rows if since <= now][-1]
        healthy = [(v, *rule) for v, rule in zip(values, rules, strict=True) if v is not None]
        failed = len(healthy) < len(rules)
        if now >= poll_at and (now - poll_at) % polling == 0:
            if any(value > activation for value, _, activation in healthy):
                if n == 0 or not failed:
                    last_active = now
                n = n or floor
            elif not failed and low:
                n = max(n, floor)
            elif not failed and (last_active is None or now - last_active >= cooldown):
                n = 0
        if now >= sync_at and (now - sync_at) % 15 == 0:
            memory = memory or [(now, n)]
            if n and not floor <= n <= high:
                n = max(floor, min(n, high))
            elif n and healthy:
                want = max(
                    n if 0.9 <= value / (target * n) <= 1.1 else math.ceil(value / target)
                    for value, target, _ in healthy
                )
                if not (failed and want < n):
                    memory.append((now, want))
                    peak = max(count for then, count in memory if now - then < 300)
                    if fast:
                        n = max(floor, min(max(want, min(peak, n)), high, max(n + 4, 2 * n)))
                    else:
                        n = max(floor, min(peak, high, max(4, 2 * n)))
        if n != before:
            changes.append((now, n))
    return changes


@given(st.data())
@settings(max_examples=300)
def test_same_timeline(data):
    def draw(low, high):
        return data.draw(st.integers(low, high))

    low = data.draw(st.sampled_from([0, 0, 0, 1, 3]))
    high, polling, cooldown = draw(max(1, low), 60), draw(1, 200), draw(0, 700)
    rules = [(draw(1, 20), draw(0, 12)) for _ in range(draw(1, 3))]
    value = st.one_of(st.just(0), st.integers(0, 30), st.integers(0, 900), st.none())
    times = sorted({0, *data.draw(st.lists(st.integers(1, 2400), max_size=10))})
    rows = [(time, [data.draw(value) for _ in rules]) for time in times]
    count, poll_at, sync_at = draw(0, 12), draw(0, polling), draw(0, 15) + 0.5
    fast, end = data.draw(st.booleans()), 3000

    blocks = [bus(t, f"q{i}", activationMessageCount=a) for i, (t, a) in enumerate(rules)]
    timers = {"pollingInterval": polling, "cooldownPeriod": cooldown}
    document = app(*blocks, minReplicas=low, maxReplicas=high, **timers)
    definition = read_definition(read_resource(document))
    ramp = "fast" if fast else "documented"
    start = Start(count, poll_at * 1000, int(sync_at * 1000), 15_000, ramp, None)
    signal = stepped([time * 1000 for time in times], [tuple(row) for _, row in rows])
    steps = replay(policy_of(definition, definition.rules), start, signal, end * 1000)

    assert [(step.ms / 1000, step.replicas) for step in steps] == reference(
        low, high, polling, cooldown, rules, rows, count, poll_at, sync_at, end, fast
    )

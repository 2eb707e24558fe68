from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from vivado_agent_mcp.waves import condition
from vivado_agent_mcp.waves.errors import WaveError
from vivado_agent_mcp.waves.logic import Condition
from vivado_agent_mcp.waves.signals import Signal
from vivado_agent_mcp.waves.times import Timescale
from vivado_agent_mcp.waves.trace import Trace

TRACES = {
    "a": Trace.of(Signal("a", "a", width=4), [1, 3, 2, "1x00", 3, 9]),
    "w": Trace.of(Signal("w", "w", width=100), [0, 1 << 90, 2, 0]),
    "r": Trace.of(Signal("r", "r", "real", None), [0, 0.5]),
    "s": Trace.of(Signal("s", "s", "string", None), [1, "idle"]),
    "e": Trace.of(Signal("e", "e"), []),
}
LEAVES = st.sampled_from(
    [*TRACES, "idle", "0", "1.5", "1e999", "4'hx", '"1z"', '""', "0x" + "f" * 30]
)
OPERATORS = st.sampled_from(["||", "&&", "|", "^", "&", "==", "!==", "<", ">>", "<<", "+", "-"])
PREFIXES = st.sampled_from(["!", "~", "-", *condition.FUNCTIONS])
CONDITIONS = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds("({} {} {})".format, inner, OPERATORS, inner)
        | st.builds("{}({})".format, PREFIXES, inner)
    ),
    max_leaves=6,
)


def load(name):
    if name not in TRACES:
        raise WaveError("UNKNOWN_SIGNAL", name)
    return TRACES[name]


@settings(max_examples=600)
@given(CONDITIONS | st.text("aw01xbh'\"`()[]:=!&|<-_./ $", max_size=16))
def test_any_condition_has_a_value_or_a_clear_refusal(text):
    with suppress(WaveError):
        value = Condition(condition.parse(text), load).sample(np.arange(5), lambda times: times - 1)
        assert value.true.shape == (5,)
        assert not (value.true & value.false).any()


@given(st.integers(0, 1 << 62), st.sampled_from([1, 10, 244]), st.integers(0, 5))
def test_a_time_that_is_shown_reads_back_exactly(ticks, factor, thousands):
    scale = Timescale(Fraction(factor, 1000**thousands))
    assert scale.ticks(scale.show(ticks)) == ticks


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([0, 1, "x", "z"]))))
def test_a_trace_keeps_the_last_value_at_each_time_and_no_repeats(changes):
    changes.sort(key=lambda change: change[0])
    kept = [next(run) for _, run in groupby(dict(changes).items(), key=lambda change: change[1])]
    trace = Trace.of(Signal("s", "s"), chain.from_iterable(changes))
    assert list(zip(trace.times, trace.values, strict=True)) == kept
    values = [value for _, value in kept]
    late = [i for i, v in enumerate(values) if v == "x" and {0, 1} & set(values[:i])]
    assert trace.spoilt.tolist() == late

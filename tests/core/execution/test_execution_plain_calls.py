"""The quick way to a call gives just what the general one does."""

from itertools import product

import pytest
from execution_bench import Attempt, Site, flow, key
from msgspec.structs import replace

from builders import PROBE_TYPE, expr, probe
from swamp_core.definition.model import Model
from swamp_core.definition.output import Override
from swamp_core.definition.placement import Placement
from swamp_core.definition.workflow import GateTask, MethodTask, Step
from swamp_core.execution import signals
from swamp_core.execution.methods import method_call
from swamp_core.execution.plain_call import plain_call
from swamp_core.execution.scheduler import questions_ahead
from swamp_core.questions import UpgradedModel

SHELL = "command/shell"
PLAIN = MethodTask("m", "execute", SHELL, {"run": "ls", "timeout": 5})
METHODS = [
    *((SHELL, "execute"), (SHELL, "absent"), (SHELL, expr("'execute'")), (None, "execute")),
    *((expr(f"'{SHELL}'"), "execute"), ("cloud/vm", "create"), ("cloud/vm", "get")),
    *(("cloud/any", "create"), ("cloud/key", "create")),
]
INPUTS = [
    *({}, {"run": "ls", "timeout": 5}, {"run": expr("1 + 1")}, {"ran": "ls"}, {"other": None}),
    *({"env": {"A_TOKEN": "a long secret"}}, {"timeout": [expr("1")]}, expr("{'run': 'ls'}")),
    *({"password": "hunter2"}, {"region": "eu"}),
]
STORED = [
    None,
    {},
    {"file": "m.yaml"},
    {"global_arguments": {"workingDir": "/"}},
    {"methods": {"execute": {"run": "misplaced"}}},
]


def plain(step, site=None):
    return (site or Site()).decide(lambda world: plain_call(step, world))


@pytest.mark.parametrize(("model_type", "method"), METHODS)
def test_a_plain_call_is_the_one_that_evaluation_would_make(model_type, method):
    for name, inputs, shared, overrides, stored in product(
        ("m", "", expr("'m'")), INPUTS, ({}, {"run": "pwd"}), ((), (Override("log"),)), STORED
    ):
        models = [] if stored is None else [Model(model_type or SHELL, "id-m", "m", **stored)]
        task, site = MethodTask(name, method, model_type, inputs, shared), Site(models=models)
        if quick := plain(Step("a", task, overrides=overrides), site):
            assert quick == site.evaluate(lambda s, t=task, o=overrides: method_call(t, s, o))
            assert site.secrets_met == set()


def test_a_step_with_only_literal_arguments_is_plain():
    assert plain(Step("a", PLAIN)).arguments == {"run": "ls", "timeout": 5}


@pytest.mark.parametrize(
    "step",
    [
        Step("a", PLAIN, guard=True),
        Step("a", PLAIN, placement=Placement(target="worker")),
        Step("a", GateTask("Go?")),
        Step("a", replace(PLAIN, inputs={"timeout": [5]})),
    ],
)
def test_one_that_needs_a_scope_or_whose_method_could_alter_its_inputs_is_not(step):
    assert plain(step) is None


def test_the_model_that_a_start_will_ask_for_is_known_ahead():
    attempt = Attempt(flow(probe("a"), probe("b", guard=expr("true"))))
    attempt.tell(signals.Begin())
    granted, wanted = signals.Granted(key("a")), UpgradedModel(PROBE_TYPE, "a", is_filed=False)
    assert questions_ahead(attempt.state, granted) == [wanted]
    assert questions_ahead(attempt.state, signals.Granted(key("b"))) == []
    assert questions_ahead(attempt.state, signals.Waited(key("a"))) == []
    assert questions_ahead(replace(attempt.state, is_halted=True), granted) == []
    attempt.tell(granted)
    assert any(wanted in asked for asked in attempt.site.rounds)

"""Which worker a call goes to, and what its owner makes of the answer."""

from functools import partial

import pytest
from execution_bench import Site, key
from returns.result import Failure, Success

from builders import expr
from swamp_core.definition.placement import Placement
from swamp_core.execution.deliveries import (
    as_the_owner_keeps_it,
    check_version,
    no_worker_came,
    outcome_without_a_result,
    placement_for,
)
from swamp_core.execution.signals import Raised, Returned, WorkerLost
from swamp_core.run.delivery import DeliveryStatus
from swamp_core.secrecy.redactor import Redactor

A = key("a")


@pytest.mark.parametrize(
    ("written", "placed"),
    [
        (
            Placement(expr("'web'"), {"zone": expr("'eu'")}, expr("'linux'"), 5),
            Placement("web", {"zone": "eu"}, "linux", 5),
        ),
        (Placement(labels={"gpu": "yes"}), Placement(labels={"gpu": "yes"})),
        (Placement(expr("''")), "${{ '' }} gives an empty target"),
        (
            Placement(platform=expr("'dos'")),
            'The platform "dos" is not one of linux, linux/x86_64, linux/aarch64, '
            "darwin, darwin/x86_64, darwin/aarch64",
        ),
    ],
)
def test_a_computed_placement_must_name_a_target_and_a_real_platform(written, placed):
    assert Site().evaluate(partial(placement_for, written)) == placed


def test_a_step_that_no_worker_took_says_how_long_it_waited_and_for_what():
    error = 'It waited 500 ms for the worker "web", and did not run'
    assert no_worker_came(A, Placement("web", queue_timeout=0.5)) == Raised(A, error)
    assert "waited 59 min 50 s" in no_worker_came(A, Placement("web", queue_timeout=3590)).error


def test_only_a_call_that_the_worker_refused_is_known_not_to_have_run():
    why = "the call was changed on the way, or is from another release"
    refused = Raised(A, f'The worker "web" did not run it: {why}')
    assert outcome_without_a_result(A, DeliveryStatus("refused", "web")) == refused
    assert outcome_without_a_result(A, DeliveryStatus("lost", "web")) == WorkerLost(A)


def test_a_worker_must_have_the_owners_version_of_the_type():
    assert check_version("cloud/vm", "2", "2") == Success(None)
    assert check_version("cloud/vm", "2", "1") == Failure("it has version 1 of cloud/vm, not 2")


def test_the_owner_keeps_no_secret_that_the_worker_did_not_know():
    keep = partial(as_the_owner_keeps_it, worker="web", redactor=Redactor().knowing("hunter2"))
    output = {"resources": {"spec": {"a": {"version": 1, "attributes": {"pin": "hunter2"}}}}}
    slim = {"resources": {"spec": {"a": {"version": 1}}}}
    assert keep(Returned(A, output, (), ("a hunter2",))) == Returned(A, slim, (), ("a ***",), "web")
    assert keep(Raised(A, "bad hunter2")) == Raised(A, "bad ***", worker="web")

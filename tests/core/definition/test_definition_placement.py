"""Which workers may run a step."""

import pytest

from swamp_core.definition.placement import Placement, WorkerTraits

WORKER = WorkerTraits("w1", {"zone": "eu", "gpu": "2"}, "linux/x86_64")


@pytest.mark.parametrize(
    ("placement", "words"),
    [
        (Placement("w1"), 'the worker "w1"'),
        (Placement(labels={"zone": "eu", "gpu": "2"}), "a worker with zone=eu, gpu=2"),
        (Placement(platform="linux"), "a worker on linux"),
        (Placement("w1", {"gpu": "2"}, "linux"), 'the worker "w1" with gpu=2 on linux'),
    ],
)
def test_a_placement_says_which_worker_it_asks_for(placement, words):
    assert placement
    assert placement.in_words() == words


@pytest.mark.parametrize(
    ("placement", "fits"),
    [
        (Placement("w1", queue_timeout=5), True),
        (Placement(labels={"gpu": "2"}), True),
        (Placement(platform="linux"), True),
        (Placement("w1", {"gpu": "2", "zone": "eu"}, "linux/x86_64"), True),
        (Placement(), False),
        (Placement("w2"), False),
        (Placement(labels={"zone": "us"}), False),
        (Placement("w1", platform="linux/aarch64"), False),
    ],
)
def test_a_worker_listens_for_just_the_placements_that_it_fits(placement, fits):
    assert (placement.queue in set(WORKER.queues())) is fits


def test_a_worker_listens_on_each_queue_once():
    queues = list(WORKER.queues())
    assert len(queues) == len(set(queues)) == 2 * 4 * 3 - 1


def test_a_queue_has_the_same_name_on_every_host_and_in_every_release():
    placement = Placement("w1", {"zone": "eu", "gpu": "2"}, "linux")
    assert placement.queue == "ff224682f4e37e47101d14f79a6096d6"

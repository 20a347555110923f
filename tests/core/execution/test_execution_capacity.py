"""How much may run at once in one process."""

import pytest

from swamp_core.execution.capacity import Capacity, capacity

GIB, PLENTY = 2**30, 2**50


@pytest.mark.parametrize(
    ("wanted", "descriptors", "address_space", "methods", "children"),
    [
        (64, 1024, PLENTY, 64, 120),
        (500, 1024, PLENTY, 93, 62),
        (64, 100, PLENTY, 6, 5),
        (64, 10**6, 9 * GIB, 48, 5),
        (4, 10**6, 9 * GIB, 4, 20),
        (64, 20, PLENTY, 1, 0),
    ],
)
def test_methods_get_up_to_three_quarters_of_what_is_scarce_and_children_the_rest(
    wanted, descriptors, address_space, methods, children
):
    found = capacity(wanted, descriptors, address_space)
    assert found == Capacity(methods, children)
    assert type(found.methods) is type(found.children) is int


@pytest.mark.parametrize(
    ("children", "shares"), [(40, [20, 10, 5]), (2, [1, 1, 1]), (600, [128, 128, 75])]
)
def test_each_depth_has_half_the_places_of_the_one_above_and_at_least_one(children, shares):
    assert [Capacity(1, children).children_at(depth) for depth in range(3)] == shares

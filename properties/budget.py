"""How hard the properties search. The examples are seeded, so a failure repeats."""

import os

from hypothesis import HealthCheck, Phase, settings

EFFORT = int(os.environ.get("PROPERTY_EFFORT", "1"))
# The mutation check needs only the verdict, and shrinking is most of a failure's cost.
_SHRINKING = () if os.environ.get("PROPERTY_NO_SHRINK") else (Phase.shrink,)


def examples(count, **options):
    return settings(
        max_examples=count * EFFORT,
        derandomize=True,
        deadline=None,
        phases=(Phase.explicit, Phase.generate, *_SHRINKING),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        **options,
    )

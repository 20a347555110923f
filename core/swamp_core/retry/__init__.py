"""Which steps run again. `plan.plan_retry` is the way in."""

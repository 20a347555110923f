"""Which steps run again. `plan.plan_retry` is the way in.

1. `checks` makes the four checks of a retry. The entry templates are then the steps that
   failed, or their forEach, less those of `marking`. With `--from` or `--only`, `from_step` gives
   what was chosen.
2. `structure` makes sure that the workflow still has the shape of the run.
3. `reset_set` adds what `handlers` have undone, and all that depends on any of these.
4. `reset` says what becomes of each stored step, and `preview` is that as the operator sees it.

It all follows from a workflow and a run. `control.resume` adds inputs and child runs.
"""

"""Which steps run again. `plan.plan_retry` is the way in.

1. `checks` makes the specification's four checks, and gives the entry templates: the steps that
   failed, or their forEach. With `--from`, `from_step` gives the one that was chosen.
2. `structure` makes sure that the workflow still has the shape of the run.
3. `reset_set` adds all that depends on the entries.
4. `reset` says what becomes of each stored step, and `preview` is that as the operator sees it.

It all follows from a workflow and a run. `control.resume` adds inputs and child runs.
"""

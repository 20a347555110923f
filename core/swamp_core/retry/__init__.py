"""Which steps run again. `plan.plan_retry` and `resume.plan_resume` are the ways in."""

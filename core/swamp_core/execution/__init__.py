"""What to execute next. `scheduler.advance` is the way in.

The scheduler is told one signal at a time: the attempt begins, a step has its slot, a call has
returned. It answers with the new state, the changes to the run, and the effects to perform. The
shell saves the changes, and only then performs the effects; their outcomes are the next signals.

Work is arranged in lanes: one for the run's jobs, one for each job's steps, and one for a forEach
with a cap of its own. A lane goes level by level, and starts as much as its cap allows.
"""

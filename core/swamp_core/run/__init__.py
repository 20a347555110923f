"""A run: its record, the changes that made it, and how they read.

A run is the fold of its changes (`changes`, `history.fold`), all of which are kept. The `record` is
a snapshot of that fold, in the shape that swamp reads. `transitions` makes each new state of a
step, job or run, and `lifecycle` says which are legal.

During an attempt, changes go to a `journal`, and `live_run` applies each at a constant cost. At any
other time they come as a `history.Commit`, which holds the changes and the snapshot after them.
`observation` says how a stored run reads when its owner has died, and `attempts` reads the changes
as a timeline.
"""

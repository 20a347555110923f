"""What to execute next. `scheduler.advance` is the way in."""

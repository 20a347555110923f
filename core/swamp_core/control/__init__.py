"""What each command on a run decides: select, resume, approve, cancel and recover."""

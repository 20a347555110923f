"""Calling a method, in any language and for any caller. `call.call_method` is the way in."""

"""Jobs that take many steps."""

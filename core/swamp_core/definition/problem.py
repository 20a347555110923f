from swamp_core.values import Value


class Problem(Value):
    """Something wrong, or doubtful, at one place in a definition file."""

    file: str
    path: str
    message: str
    is_warning: bool = False

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.path, self.message)))

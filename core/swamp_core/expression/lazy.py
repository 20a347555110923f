"""Names are looked up on demand, so an expression costs what it reads and no more."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from swamp_core.values import Document, KeyPath


class LazyMap(Mapping[str, object]):
    """`lookup` raises KeyError for a key that is not there."""

    def __init__(self, keys: Callable[[], Iterable[str]], lookup: Callable[[str], object]) -> None:
        self._keys = keys
        self._lookup = lookup

    @classmethod
    def of(cls, **thunks: Callable[[], object]) -> "LazyMap":
        return cls(thunks.keys, lambda key: thunks[key]())

    def __getitem__(self, key: str) -> object:
        return self._lookup(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys())

    def __len__(self) -> int:
        return sum(1 for _ in self)


def forced(value: object) -> object:
    """A plain copy, with nothing lazy left in it."""
    if isinstance(value, Mapping):
        return {key: forced(item) for key, item in value.items()}
    return value


def narrowed(names: Document, paths: Iterable[KeyPath]) -> dict[str, object]:
    """A plain copy of only the parts of `names` that lie on `paths`."""
    tails: dict[str, list[KeyPath]] = {}
    for path in paths:
        tails.setdefault(path[0], []).append(path[1:])
    kept: dict[str, object] = {}
    for key, below in tails.items():
        try:
            value = names[key]
        except KeyError:
            continue
        is_partial = isinstance(value, Mapping) and all(below)
        kept[key] = (
            narrowed(value, below) if isinstance(value, Mapping) and is_partial else forced(value)
        )
    return kept

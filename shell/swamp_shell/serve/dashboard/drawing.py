"""Where the graph's cards, rows and lines go."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from swamp_core.values import Value
from swamp_shell.serve.dashboard.nodes import Card

CARD_WIDTH = 280
HEAD = 42
ROW = 46
_PADDING = 6
_GAP = 18
_BETWEEN_COLUMNS = 48
_MARGIN = 4
_RAIL = 28
_ICON_X = 30


class Line(Value):
    path: str
    title: str
    is_usual: bool
    """Its condition is `succeeded`."""


class PlacedCard(Value):
    card: Card
    x: int
    y: int
    height: int
    lines: tuple[Line, ...]


class Drawing(Value):
    width: int
    height: int
    cards: tuple[PlacedCard, ...]
    lines: tuple[Line, ...]


def side_by_side(cards: Sequence[Card]) -> Drawing:
    """A column for each level."""
    placed: list[PlacedCard] = []
    for column, (_, level) in enumerate(groupby(cards, lambda card: card.section.level)):
        placed += _stacked(list(level), _MARGIN + column * (CARD_WIDTH + _BETWEEN_COLUMNS))
    lines = (
        Line(_across(source, target), title, is_usual)
        for source, target, title, is_usual in _dependencies(placed)
    )
    return _drawing(placed, lines)


def one_below_another(cards: Sequence[Card]) -> Drawing:
    """For a narrow screen. Lines run down a rail on the left."""
    placed = _stacked(cards, _RAIL)
    lines = (
        Line(_arc(_RAIL, source.y + HEAD // 2, target.y + HEAD // 2, _RAIL), title, is_usual)
        for source, target, title, is_usual in _dependencies(placed)
    )
    return _drawing(placed, lines)


def _drawing(placed: Sequence[PlacedCard], lines: Iterator[Line]) -> Drawing:
    width = max((each.x + CARD_WIDTH for each in placed), default=0) + _MARGIN
    height = max((each.y + each.height for each in placed), default=0) + _MARGIN
    return Drawing(width, height, tuple(placed), tuple(lines))


def _stacked(cards: Sequence[Card], x: int) -> list[PlacedCard]:
    placed, y = [], _MARGIN + _GAP
    for card in cards:
        height = HEAD + ROW * len(card.nodes) + _PADDING
        placed.append(PlacedCard(card, x, y, height, tuple(_between_steps(card))))
        y += height + _GAP
    return placed


def _dependencies(
    placed: Sequence[PlacedCard],
) -> Iterator[tuple[PlacedCard, PlacedCard, str, bool]]:
    by_name = {each.card.section.name: each for each in placed}
    for target in placed:
        section = target.card.section
        for name, condition in section.needs.items():
            if source := by_name.get(name):
                yield (
                    source,
                    target,
                    f"{section.name} ← {name} {condition}",
                    condition == "succeeded",
                )


def _between_steps(card: Card) -> Iterator[Line]:
    rows = {node.name: HEAD + ROW * index + ROW // 2 for index, node in enumerate(card.nodes)}
    for node in card.nodes:
        for name, condition in node.needs.items():
            if (start := rows.get(name)) is not None:
                end = rows[node.name]
                is_next = end - start == ROW
                path = (
                    f"M{_ICON_X} {start + 10}V{end - 10}"
                    if is_next
                    else _arc(_ICON_X - 10, start, end, _ICON_X - 10)
                )
                yield Line(path, f"{node.name} ← {name} {condition}", condition == "succeeded")


def _across(source: PlacedCard, target: PlacedCard) -> str:
    """One that passes a column goes over the top, so that it does not seem to touch a card."""
    x1, y1 = source.x + CARD_WIDTH, source.y + HEAD // 2
    x2, y2, bend = target.x, target.y + HEAD // 2, _BETWEEN_COLUMNS // 2
    if x2 - x1 <= _BETWEEN_COLUMNS:
        return f"M{x1} {y1}C{x1 + bend} {y1} {x2 - bend} {y2} {x2} {y2}"
    over, up, down = _MARGIN + _GAP // 3, x1 + 2 * bend, x2 - 2 * bend
    return (
        f"M{x1} {y1}C{x1 + bend} {y1} {x1 + bend} {over} {up} {over}"
        f"H{down}C{x2 - bend} {over} {x2 - bend} {y2} {x2} {y2}"
    )


def _arc(x: int, start: int, end: int, room: int) -> str:
    """A longer one swings out further."""
    out = x - min(room - 3, 8 + (end - start) // 40)
    return f"M{x} {start}Q{out} {start} {out} {start + 12}V{end - 12}Q{out} {end} {x} {end}"

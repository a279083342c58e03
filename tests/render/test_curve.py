from rich.console import Console

from vettorix.protocol.units import UNIT
from vettorix.render.curve import Curve


def drawn(equity, width):
    console = Console(width=width, color_system=None)
    with console.capture() as capture:
        console.print(Curve(equity, "a", "z"))
    return capture.get().splitlines()


def test_the_line_steps_between_labelled_levels():
    assert drawn([92_000_000, 94_000_000], 21) == [
        " 100.00 ┤────╮",
        "  99.00 ┤    │",
        "  98.00 ┤    │",
        "  97.00 ┤    │",
        "  96.00 ┤    │",
        "  95.00 ┤    │",
        "  94.00 ┤    │   ╭───",
        "  93.00 ┤    │   │",
        "  92.00 ┤    ╰───╯",
        "        └────────────",
        "         a          z",
    ]


def test_a_flat_account_is_one_line():
    assert drawn([UNIT] * 3, 21)[:2] == [" 100.00 ┤────────────", "        └────────────"]


def test_one_bad_round_among_thousands_still_shows():
    lines = drawn([UNIT] * 2_000 + [UNIT // 2] + [UNIT] * 2_000, 60)
    assert "╰╯" in lines[8]
    assert max(map(len, lines)) == 60

"""A progress bar that appears only when work has gone on for a while."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

DELAY = 2.0  # seconds

Advance = Callable[[float], None]


@contextmanager
def progress(title: str, total: float) -> Iterator[Advance]:
    """Yield a function to call with each amount of work done. The bar closes on Ctrl-C too."""
    due, done, bar = monotonic() + DELAY, 0.0, None

    def advance(amount: float) -> None:
        nonlocal done, bar
        done = min(done + amount, total)
        if bar is None and monotonic() >= due and _has_stderr():
            from tqdm import tqdm  # making a bar takes longer than most jobs do

            layout = "{l_bar}{bar}| {remaining} left"
            bar = stack.enter_context(
                tqdm(desc=title, total=total, initial=done, leave=False, bar_format=layout)
            )
        if bar is not None:
            bar.update(done - bar.n)

    with ExitStack() as stack:
        yield advance


def _has_stderr() -> bool:
    return bool(sys.stderr) and not getattr(sys.stderr, "closed", False)

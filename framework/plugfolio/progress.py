"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

_display: ContextVar[Any] = ContextVar("progress display", default=None)


@contextmanager
def progress_bar(label: str, total: int | None, show: bool) -> Iterator[Callable[[], None]]:
    """Yield a function that advances the bar one step. The bar disappears when it is done."""
    if not show or total == 0:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with ExitStack() as stack:
        if (bars := _display.get()) is None:  # A bar inside another joins its display.
            console = Console(stderr=True)
            bars = Progress(console=console, transient=True)
            if console.is_terminal or console.is_jupyter:
                stack.enter_context(bars)
            stack.callback(_display.reset, _display.set(bars))
        task = bars.add_task(label, total=total)
        stack.callback(bars.remove_task, task)
        yield lambda: bars.advance(task)

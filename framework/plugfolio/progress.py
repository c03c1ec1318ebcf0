"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str, total: int | None, show: bool) -> Iterator[Callable[[], None]]:
    """Yield a function that advances the bar one step. The bar disappears when it is done."""
    if not show:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    visible = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, disable=not visible) as bars:
        task = bars.add_task(label, total=total)
        yield lambda: bars.advance(task)

"""What the parsers of single columns share."""


class CellError(Exception):
    """A cell that cannot be read. The table adds the file, the line and the column."""

    def __init__(self, row: int, problem: str, column: int = 0) -> None:
        super().__init__(problem)
        self.row = row
        self.column = column


BLANKS = ("", "-", "--", ".", "n/a", "#n/a", "na", "nan", "nat", "null", "none")
"""Ways of writing 'no value' in a column of numbers or dates, in lower case."""

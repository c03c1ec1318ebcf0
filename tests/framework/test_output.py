from pathlib import Path

import pytest

import plugfolio
from plugfolio import InputError, Result
from tests.support.markets import typed, write


def run(out, closes=(10, 11)):
    return plugfolio.run(data=typed(A=closes), out=out, report=False)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_an_earlier_run_or_an_empty_folder_is_replaced():
    Path("out").mkdir()
    run("out")
    run("out", (10, 11, 12))
    assert len(Path("out/equity.csv").read_text().splitlines()) == 4
    assert [path.name for path in Path().iterdir()] == ["out"]


@pytest.mark.parametrize("name", ["notes.txt", "config.toml", "deeper/equity.csv"])
def test_what_a_user_wrote_is_never_replaced(name):
    run("out")
    write(f"out/{name}", "mine")
    before = contents(".")
    with pytest.raises(InputError, match=name.split("/")[0]):
        run("out")
    assert contents(".") == before


@pytest.mark.parametrize("out", [".", "file.txt", "file.txt/run"])
def test_the_working_folder_and_files_are_refused(out):
    write("file.txt", "mine")
    with pytest.raises(InputError):
        run(out)
    assert contents(".") == {Path("file.txt"): b"mine"}


def test_a_failure_while_writing_keeps_the_earlier_run(monkeypatch):
    result = run("out")
    before = contents(".")

    def full_disk(self):
        raise OSError("No space left on device")

    monkeypatch.setattr(Result, "report", full_disk)
    with pytest.raises(OSError, match="No space"):
        result.save("out")
    assert contents(".") == before


def test_runs_of_one_second_get_folders_of_their_own():
    result = run(None)
    assert len({result.save(report=False) for _ in range(3)}) == 3


def test_a_forecast_does_not_replace_another_kind_of_file(cli):
    path = write("prices.csv", "date,close\n")
    assert cli("forecast", "momentum", "--out", path).status == 2
    assert path.read_text() == "date,close\n"


def test_inputs_are_never_replaced(cli):
    run("out")
    before = contents("out")
    assert (
        "reads prices.parquet" in cli("run", "out/config.toml", "--out", "out", "--no-report").err
    )
    mine = write("mine.csv", "\ndate,close\n2024-01-15,5\n")
    assert cli("data", "check", mine, "--out", mine).status == 2
    assert cli("data", "check", mine, "--out", mine / "below.csv").status == 2
    assert contents("out") == before and mine.read_text().endswith("5\n")

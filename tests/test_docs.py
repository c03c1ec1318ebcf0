import json
import re
import runpy
import tomllib
from pathlib import Path

import pytest

import plugfolio

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def test_the_reference_is_current():
    made = runpy.run_path(ROOT / "docs/make_reference.py")["reference"]()
    assert made == (ROOT / "docs/reference.md").read_text("utf-8"), "run `make docs`"
    assert "|  |\n" not in made, "a parameter has no description"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda p: p.name
)
def test_python_examples_run(page, capsys):
    Path("example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    runpy.run_path("example.py")
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "toml")], ids=lambda p: p.name
)
def test_config_examples_are_valid(page):
    for tables in map(tomllib.loads, blocks(page, "toml")):
        if tables.get("data", {}).get("name") in ("sample", "synthetic"):
            assert plugfolio.run(tables).metrics["trades"] > 0
        elif "project" not in tables:
            assert plugfolio.load_config({"data": {"name": "sample"}} | tables).data


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")
        ):
            assert (page.parent / target).exists(), (page, target)
            if anchor:
                headings = re.findall(
                    r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE
                )
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (
                    page,
                    anchor,
                )


def test_the_notebook_runs():
    cells = json.loads((ROOT / "examples/dataframe_to_tear_sheet.ipynb").read_text())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    Path("notebook.py").write_text("\n".join(code))
    runpy.run_path("notebook.py")
    assert len(list(Path("runs").glob("*/report.html"))) == 1


def test_the_tutorials_model_is_short_and_works_as_a_local_plugin():
    source = blocks(ROOT / "docs/plugins.md", "python")[0]
    Path("reversal.py").write_text(source)
    assert len(source.splitlines()) < 25
    result = plugfolio.run(
        "gedmd", plugins="reversal.py", signal={"name": "reversal"}, select={"top": 5}
    )
    assert result.metrics["trades"] > 0

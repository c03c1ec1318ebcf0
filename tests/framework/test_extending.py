"""Local plugins, versions, the schema and the scaffolds."""

import json
import os
import tomllib
from pathlib import Path

import jsonschema
import pytest

import plugfolio
from plugfolio import ComponentError, InputError
from plugfolio.registry import Registry
from plugfolio.scaffold.plugin import EXAMPLE_OF_KIND
from tests.support.markets import typed, write
from tests.support.plugins import install, signal_plugin

PRICES = typed(A=[10, 11, 12, 13], B=[20, 19, 18, 17])
BODY = "log = open('{calls}', 'a'); log.write(str(os.getpid()) + ' '); log.close(); return Forecast(pd.Series({value}, history.symbols), 5)"


def local(value, **options):
    calls = Path("calls").absolute()
    calls.write_text("")
    write(
        "mine.py",
        "import os\nfrom plugfolio import *\n"
        + signal_plugin("mine", BODY.format(calls=calls, value=value)),
    )
    result = plugfolio.run(
        data=PRICES, plugins=["mine.py"], signal={"name": "mine"}, strategy={"every": 1}, **options
    )
    return result, set(calls.read_text().split())


def test_a_local_plugin_runs_in_workers_and_an_edit_reaches_past_the_cache():
    result, processes = local(0.1, jobs=2)
    assert set(result.forecasts["expected_return"]) == {0.1} and processes - {str(os.getpid())}
    assert not local(0.1)[1]
    assert set(local(0.2)[0].forecasts["expected_return"]) == {0.2}
    assert set(
        plugfolio.run(local(0.2)[0].save(report=False) / "config.toml").forecasts["expected_return"]
    ) == {0.2}


def test_only_a_named_file_is_loaded_and_its_faults_name_it():
    with pytest.raises(ComponentError, match=r"'mine' \(from mine.py\) .* NaN"):
        local("np.nan")
    with pytest.raises(InputError, match="no signal model is named 'mine'"):
        plugfolio.run(data=PRICES, signal={"name": "mine"})
    for text, message in (("1 +", "failed to load: SyntaxError"), ("x = 1", "has no hook")):
        with pytest.raises(InputError, match=f"bad.py {message}"):
            plugfolio.run(data=PRICES, plugins=write("bad.py", text))
    with pytest.raises(InputError, match="not a Python file"):
        plugfolio.run(data=PRICES, plugins="absent.py")


def test_another_api_version_is_a_load_error(tmp_path, monkeypatch, cli):
    install("PLUGFOLIO_API = 2\n" + signal_plugin("newer", "..."), "acme", tmp_path, monkeypatch)
    with pytest.raises(
        InputError, match=r"acme failed to load.*plugin API 2, and this plugfolio has API 1"
    ):
        plugfolio.run(data=PRICES, signal={"name": "newer"})
    assert "plugin API 2" in cli("plugins").out


def test_a_misspelt_hook_is_a_load_error(tmp_path, monkeypatch):
    install("@hookimpl\ndef plugfolio_signals(): ...", "acme", tmp_path, monkeypatch)
    assert "plugfolio_signals" in Registry().failures[0][1]


@pytest.mark.parametrize(
    ("requirement", "message"),
    [
        ("acme>=2", "but 1.2 is installed"),
        ("absent", "not installed"),
        ("a b", "not a requirement"),
    ],
)
def test_requires(tmp_path, monkeypatch, requirement, message):
    install("", "acme", tmp_path, monkeypatch)
    assert plugfolio.load_config({"data": PRICES, "requires": ["acme>=1,<2"]}).requires
    with pytest.raises(InputError, match=message):
        plugfolio.run(data=PRICES, requires=requirement, signal={"name": "theirs"})


def test_the_schema_knows_installed_plugins_and_the_bundled_configs(tmp_path, monkeypatch, cli):
    install(signal_plugin("theirs", "..."), "acme", tmp_path, monkeypatch)
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").out))
    for path in Registry().configs().values():
        validator.validate(json.loads(json.dumps(tomllib.loads(path.read_text()), default=str)))
    assert validator.is_valid({"data": {"path": "a.csv"}, "signal": {"name": "theirs"}})
    for signal in (
        {"name": "absent"},
        {"name": "gedmd", "horizon": 0},
        {"name": "theirs", "days": 1},
    ):
        assert not validator.is_valid({"data": {"path": "a.csv"}, "signal": signal})


@pytest.mark.parametrize("kind", EXAMPLE_OF_KIND)
def test_each_scaffold_runs_and_passes_its_audit(cli, kind):
    assert cli("new", "plugin", "my-idea", "--kind", kind).status == 0
    settings = ["plugins=src/my_idea/__init__.py", "backtest.end=2021-04-01"]
    if kind != "source":
        settings.append('data={name="synthetic", stocks=6, start=2020-01-01, days=330}')
    outcome = cli("audit", "my-idea/example.toml", *(f"--set={setting}" for setting in settings))
    assert outcome.status == 0 and "Warning" not in outcome.out


@pytest.mark.parametrize("name", ["../up", "json", "class", "momentum", "taken", "1st"])
def test_names_that_would_not_work_are_refused(cli, name):
    write("taken/mine.txt", "")
    assert cli("new", "plugin", name, "--kind", "signal").status == 2
    assert [path.name for path in Path().rglob("*")] == ["taken", "mine.txt"]


def test_the_cache_follows_a_file_that_a_text_parameter_names(tmp_path, monkeypatch):
    body = "return Forecast(pd.Series(np.loadtxt(self.file), history.symbols), 5)"
    source = signal_plugin("from-text", body).replace("\n    def p", "    file: str\n\n    def p")
    install(source, "from-text", tmp_path, monkeypatch)
    for weight in (0.1, 0.5):
        (tmp_path / "w.txt").write_text(str(weight))
        values = plugfolio.forecast(data=PRICES, signal={"name": "from-text", "file": "w.txt"})
        assert values.tolist() == [weight, weight]

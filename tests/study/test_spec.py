import pytest
from support import ROOT, fit, mixtures

from spectrail import InputError
from spectrail.api.studies import build_study

START = "data: {spectra: a.csv}\ntarget: fat\n"
BOMB = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12))


def study_from(tmp_path, text, **settings):
    (tmp_path / "s.yaml").write_text(text)
    return build_study(tmp_path / "s.yaml", {}, settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: {spectra: a.csv}\ntraget: fat", 'unknown key "traget". Did you mean "target"'),
        (START + "search: {trails: 3}", 'unknown key "search.trails". Did you mean "trials"'),
        (START + "trials: 3", 'Did you mean "search.trials"'),
        (START + "search: {trials: 0}", "search.trials is 0"),
        (START + "task: regresion", "'regression' or 'classification'"),
        (START + "split: {column: s, method: random}", "only one of"),
        (START + "target: oil", "line 3: not valid YAML: found duplicate key"),
        (START + "models: [pls", "not valid YAML"),
        (START + "seed: !!python/name:os.getcwd", "not valid YAML"),
        ("target: fat", '"data" is missing'),
        ("", "holds no settings"),
        (BOMB, "over the limit"),
        ("a: &a [*a]", "over the limit"),
        ("a: " + "[" * 5000, "over the limit"),
    ],
    ids=range(14),
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        study_from(tmp_path, text)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": "kernel-rigde"}, 'Did you mean "kernel-ridge"'),
        ({"models": {"pls": {"component": 2}}}, 'Did you mean "components"'),
        ({"models": {"pls": {"components": 0}}}, "from 1 to 1000"),
        ({"models": {"svm": {"cost": "high"}}}, "wrong kind"),
        ({"preprocess": ["svn"]}, 'Did you mean "snv"'),
        ({"preprocess": [{"savgol": {"windw": 5}}]}, 'Did you mean "window"'),
        ({"target": "lvel"}, 'Did you mean "level"'),
    ],
)
def test_names_of_parts_are_checked_before_any_trial(settings, message):
    with pytest.raises(InputError, match=message):
        fit(mixtures(), **settings)


def test_values_mean_what_people_mean(tmp_path):
    text = "data: {spectra: {nir: a.csv}, id: no}\ntarget: 2024\nmodels: [pls, svm]"
    study = study_from(tmp_path, text, **{"models.svm.cost": 1e-3})
    assert study.data.spectra == [f"nir={tmp_path / 'a.csv'}"]
    assert (study.data.id, study.target) == ("no", ["2024"])
    assert study.models == {"pls": {}, "svm": {"cost": 0.001}}


@pytest.mark.parametrize("path", sorted((ROOT / "pipelines").glob("*.yaml")), ids=lambda p: p.stem)
def test_every_bundled_study_is_valid_and_a_dvc_stage(path):
    assert build_study(path, {}, {}).target
    assert f"- {path.stem}\n" in (ROOT / "dvc.yaml").read_text()

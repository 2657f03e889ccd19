"""Deeply nested JSON and YAML are refused with a message, at any depth."""

import pytest

import spectrail
from spectrail import InputError, IntegrityError
from spectrail.study.settings_file import overridden, parse_yaml
from spectrail.web.guard import _check_body


@pytest.mark.parametrize("depth", [65, 5_000, 500_000])
def test_nested_json_is_refused(tmp_path, depth):
    text = f'{{"entries": 1, "hash": {"[" * depth}{"]" * depth}}}'
    for name in ("checkpoint.json", "dossier.json", "model.json"):
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=r"checkpoint\.json exceeds the limit of 64 levels"):
        spectrail.Registry().verify(checkpoint=tmp_path / "checkpoint.json")
    assert "64 levels" in spectrail.Registry().verify(tmp_path)["problems"][0]
    with pytest.raises(IntegrityError, match="64 levels"):
        spectrail.load(tmp_path)
    with pytest.raises(InputError, match="64 levels"):
        _check_body("/api/2.0/mlflow/runs/search", text.encode())


def test_yaml_depth_counts_aliases_and_dotted_keys():
    lines = [f"k{n}: &k{n} {'[' * 15}*k{n - 1}{']' * 15}" for n in range(1, 70)]
    assert len(parse_yaml(f"k0: &k0 1\n{lines[0]}", "study.yaml")) == 2
    with pytest.raises(InputError, match=r"study\.yaml, line 3: over the limit of 20 levels"):
        parse_yaml("\n".join(["k0: &k0 1", *lines]), "study.yaml")
    with pytest.raises(InputError, match="20 levels"):
        parse_yaml("[" * 100_000, "--set")
    with pytest.raises(InputError, match="20 levels"):
        overridden({}, "a." * 5_000, 1)

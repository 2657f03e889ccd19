"""A folder and S3 behave alike."""

import pytest

from spectrail.storage import Storage


@pytest.mark.parametrize("kind", ["folder", pytest.param("s3", marks=pytest.mark.team)])
def test_contract(kind, request, tmp_path):
    root = Storage.at(request.getfixturevalue("s3_folder") if kind == "s3" else tmp_path / "root")
    assert (root.names(), root.files(), root.is_file()) == ([], [], False)
    large = bytes(range(256)) * 40_000  # S3 takes it in parts.
    for name, content in {"a": b"", "ab/é #1": b"1", "ab/c/d": large, ".hidden": b"2"}.items():
        (root / name).write(content)
        assert (root / name).read() == content

    def fail():
        with (root / "half").writing() as file:
            file.write(large)
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    with pytest.raises(FileNotFoundError):
        (root / "half").read()
    assert (root.names(), (root / "ab").files()) == (["a", "ab"], ["c/d", "é #1"])
    (root / "ab").copy_files_to(Storage.at(tmp_path / "copy"))
    assert (tmp_path / "copy" / "c" / "d").read_bytes() == large
    (root / "a").remove()
    assert root.files() == [".hidden", "ab/c/d", "ab/é #1"]
    root.remove()
    assert root.files() == []

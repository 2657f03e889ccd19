"""A cut or damaged file gives an InputError, or all that it should: never part, never a crash."""

import numpy as np
import pytest
from readers.instruments.instrument_files import FILES
from support import shared

from spectrail.errors import InputError
from spectrail.readers import ReadOptions
from spectrail.readers.instruments import read_instrument

REAL = [
    "asd/soil.asd",
    "bruker-opus/BF_lo_01_soil_cal.1",
    "bruker-opus/MMP_2107_Test1.001",
    "galactic-spc/nir.spc",
    "galactic-spc/s_xy.spc",
    "hitachi-f7000/hitachi_F-7000_Japanese.TXT",
    "jasco/sample_fluorescence.jws",
    "jcamp-dx/BRUKER1.JCM",
    "perkinelmer/spectra.sp",
]


@pytest.fixture(params=[*FILES, *REAL])
def path(request, tmp_path):
    if request.param in FILES:
        return FILES[request.param].write(tmp_path)
    source = shared(f"data/formats/{request.param}")
    (tmp_path / source.name).write_bytes(source.read_bytes())
    return tmp_path / source.name


def read_or_reject(path, content):
    """Return None if the content is rejected, or is no longer recognised as an instrument file."""
    path.write_bytes(content)
    try:
        return read_instrument(path, ReadOptions())
    except InputError as error:
        message = str(error)
    assert path.name in message
    return None


@pytest.fixture
def intact(path):
    """The intact file's spectra. Without this check, a reader that rejects everything passes."""
    spectra = read_instrument(path, ReadOptions())
    assert np.isfinite(spectra.values).any()
    if path.name in FILES:
        np.testing.assert_allclose(spectra.values, FILES[path.name].values, rtol=1e-6)
    return spectra


def test_truncated_file_is_rejected_or_keeps_its_values(path, intact):
    content = path.read_bytes()
    has_count = path.name not in FILES or FILES[path.name].counted
    for end in np.random.default_rng(1).integers(0, len(content), 5 if len(content) > 1e5 else 40):
        if (spectra := read_or_reject(path, content[:end])) is None:
            continue
        if has_count:
            assert spectra.values.shape == intact.values.shape
        # Without a count, whole rows can be lost. In any text file, so can the last digits.
        expected = intact.values[tuple(map(slice, spectra.values.shape))]
        assert (np.nan_to_num(spectra.values) != np.nan_to_num(expected)).sum() <= 1


@pytest.mark.slow
def test_altered_file_is_rejected_or_keeps_its_shape(path, intact):
    content = path.read_bytes()
    random = np.random.default_rng(2)
    for trial in range(6 if len(content) > 1e5 else 60):
        altered = bytearray(content)
        # Headers are small and matter most.
        offset = random.integers(min(len(content), 600) if trial % 2 else len(content))
        altered[offset : offset + 3] = random.bytes(3)
        if (spectra := read_or_reject(path, altered)) is not None:
            assert spectra.values.shape == intact.values.shape, offset

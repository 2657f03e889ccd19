"""The files that instruments write. A new format is one module and one line in `FORMATS`.

Each module's `read(path, options)` returns `Spectra`, or None if a closer look shows that the file
is not its own. Its errors leave out the file and the format, which are added here.
"""

import csv
import re
import struct
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spectrail.errors import InputError
from spectrail.readers.instruments.export import plain_line
from spectrail.readers.instruments.sensors import UNSUPPORTED
from spectrail.readers.options import ReadOptions
from spectrail.readers.text import check_size, decode_excerpt
from spectrail.spectra import Spectra


class Format(NamedTuple):
    name: str
    module: str
    #: A pattern to find near either end of the file.
    signature: str
    #: Empty for a format that may have any suffix.
    suffixes: tuple[str, ...] = ()


_OLE = r"\A\xd0\xcf\x11\xe0"
_NUMBER = r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?"
_WAVELENGTH = r"[\"' ]*(?:1\d|[1-9])\d\d(?:[.,]\d+)?(?: ?nm)?[\"' ]*"

_JCAMP = r"(?is)(\A\W*|[\r\n] *)##(TITLE *=.*##(JCAMP|XYDATA|XYPOINTS|NPOINTS)|JCAMP.*##TITLE)"

BINARY_FORMATS = (
    Format("ASD", "asd", r"\A(ASD|as[2-9])[^\0]{0,480}\0"),
    Format("Bruker OPUS", "opus", r"\A\n\n\xfe\xfe"),
    Format("Galactic SPC", "spc", r"(?s)\A.[KLM].{0,256}\0", (".spc",)),
    Format("PerkinElmer", "perkinelmer", r"\APEPE2D"),
    Format("Jasco", "jasco_binary", _OLE, (".jws",)),
)
FORMATS = (
    *BINARY_FORMATS,
    Format("PerkinElmer", "perkinelmer", r"\APE \w\w +SPECTRUM +ASCII"),
    Format("JCAMP-DX", "jcamp", _JCAMP),
    Format("ChemCam CCS", "chemcam", r"(?i)# *wave\W+shot1\W"),
    Format("ChemiCam", "chemicam", r"\A\W*20\d{6},\d{1,6}(,[^,\r\n]+){1032}[\r\n]"),
    Format("Ocean Optics", "ocean", r">>>>>[\w ]+<<<<<"),
    Format("Spectra Vista", "svc", r"\A\W*(Spectra Vista|GER (SIGNATUR|ASCII) FILE).*(\*/|//)"),
    Format("StellarNet", "stellarnet", r"(?s)\A.{0,1000}-> *Wave:[^\r\n]*Pix:"),
    Format("WITec", "witec", r"\A\W*(WITEC_TRUEMATCH_ASCII_HEADER|Exported ASCII-File\W+Header)"),
    Format("Horiba LabSpec", "labspec", r"#(Acq\. time \(s\)|Axis(Type|Unit)\[\d\])\"?="),
    Format("B&W Tek", "bwtek", r"\A\W*File Version\W+BW(Spec|Ram)"),
    Format("Renishaw", "renishaw", r"\A\W*((X|Y|Z|Time)\W+#)*Wave\W+#Intensity\W*[\r\n]"),
    Format("Avantes", "avantes", r"(?i)Data measured with spectrometer"),
    Format("Andor", "andor", r"(?i)Acquisition Mode:|Exposure Time \(secs\):", (".asc",)),
    Format(
        "Spectral Evolution", "spectral_evolution", r"(?is)Channels: *\d.*Data:.*\b(Wvl|Chan\.)"
    ),
    Format("Hitachi", "hitachi", r"(?s)F-\d{4}.{0,600}ROM Ver"),
    Format("Shimadzu RF", "shimadzu", r"LabSolutions RF|\A\W*\d{3}[.,]\d{6} +\t"),
    Format("Cary", "cary", r"(?i)(Wavelength \(nm\)\W+(Intensity|Abs|T|R)\b[^\r\n\d]*?){2}"),
    Format("Cary", "cary", r"Instrument +Cary|\(nm\)\W+[^\r\n]{1,30}\WZ Axis"),
    Format("Jasco", "jasco", r"(?is)ORIGIN\W+JASCO.*XYDATA"),
    Format("Horiba Aqualog", "aqualog", r"(?i)Wavelength\W+I1\W+I1 dark"),
    Format("OpenFluor", "openfluor", rf"(?s)# Fluorescence Model.*[\r\n]Ex\s{_NUMBER}"),
    Format("Horiba LabSpec", "labspec", rf'\A[\s"]*([\t;,])"*\1"*\1?"*{_NUMBER}"?\1"?{_NUMBER}'),
    Format("EEM matrix", "eem_matrix", rf"[\t;|, ](?>{_WAVELENGTH}[\t;|, ]){{4}}"),
    Format("EEM matrix", "eem_matrix", rf"\APK|{_OLE}", (".xlsx", ".xls")),
)
#: Closed formats, known by their suffix, which their own software must export.
UNREADABLE = {
    "Andor SIF": r"sif",
    "Avantes binary": r"(raw|rwd|abs|trm|rfl|irr|str)8x?|roh|abs|trm|drk|ref",
    "Cary binary": r"[bd]sw|fb[sd]w",
    "FOSS": r"nir|cal",
    "Hitachi binary": r"fd[3s]",
    "Horiba LabSpec binary": r"l6[smv]|ng[sc]",
    "Jasco binary": r"jw[sb]",
    "Ocean Optics ProcSpec": r"procspec",
    "PerkinElmer": r"sp|fsm",
    "Princeton Instruments SPE": r"spe",
    "Renishaw": r"wdf",
    "Shimadzu or Bruker (not Galactic) SPC": r"spc",
    "StellarNet episodic": r"ep[\dx]?",
    "Thermo OMNIC": r"sp[ag]|srs",
    "WITec binary": r"wi[pd]",
}
_CONTAINERS = (".xlsx", ".xlsm", ".ods", ".parquet", ".npz", ".mat")
_HEAD, _TAIL = 16_384, 4_096


def read_instrument(path: Path, options: ReadOptions) -> Spectra | None:
    """The spectra in an instrument's file, or None if no instrument that we know wrote it."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    with path.open("rb") as file:
        ends = file.read(_HEAD)
        file.seek(max(_HEAD, size - _TAIL))
        ends += file.read()
    text = plain_line(decode_excerpt(ends))
    for form in FORMATS:
        if suffix not in form.suffixes and (form.suffixes or suffix in _CONTAINERS):
            continue
        if form in BINARY_FORMATS:
            is_match = bool(re.search(form.signature.encode(), ends))
        else:
            is_match = bool(re.search(form.signature, text))
        if is_match:
            check_size(path, size)
            if (spectra := _read(form, path, options)) is not None:
                return spectra
    for name, suffixes in UNREADABLE.items():
        if b"\0" in ends and re.fullmatch(suffixes, suffix[1:]):
            raise InputError(
                f"{path}: this kind of {name} file cannot be read. "
                "Export it from the instrument's software as text or JCAMP-DX."
            )
    return None


def _read(form: Format, path: Path, options: ReadOptions) -> Spectra | None:
    try:
        with np.errstate(all="ignore"):
            return import_module(f"{__name__}.{form.module}").read(path, options)
    except InputError as error:
        if str(error).startswith((path.name, str(path))):
            raise
        raise InputError(f"{path} ({form.name}): {error}") from None
    except (csv.Error, struct.error, ValueError, LookupError, ArithmeticError) as error:
        raise InputError(f"{path} ({form.name}): {UNSUPPORTED}") from error

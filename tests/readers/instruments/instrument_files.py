"""Small files in the layouts that instruments write, each with what it must read as."""

import struct
from dataclasses import dataclass

import numpy as np

NM = np.arange(400.0, 460.0, 2.0)
Y = np.round(50 + 40 * np.sin(NM / 7), 2)
SHOTS = np.array([Y, Y + 1.5, Y + 3.25])
EX, EM = np.arange(250.0, 401.0, 10.0), np.arange(260.0, 501.0, 5.0)
_SHIFT = EM - EX[:, None]
#: Rayleigh scatter on the diagonal, and one fluorophore beyond it.
EEM = np.round(
    900 * np.exp(-((_SHIFT / 6) ** 2))
    + 300 * np.exp(-(((EX[:, None] - 310) / 50) ** 2) - ((EM - 420) / 60) ** 2) * (_SHIFT > 0)
    + 0.25,
    2,
)


@dataclass
class File:
    name: str
    content: str | bytes
    axes: tuple
    values: np.ndarray
    signal: str
    unit: str = "nm"
    #: Whether the header states enough for a cut between two rows to show.
    counted: bool = True

    def write(self, folder, content=None):
        content = self.content if content is None else content
        path = folder / self.name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


def rows(*columns, sep="\t"):
    return "".join(sep.join(f"{v:g}" for v in row) + "\n" for row in np.column_stack(columns))


def matrix(down, across, values, corner="", sep="\t"):
    return corner + sep + rows([across], sep=sep) + rows(down, values, sep=sep)


def scan_ranges(line):
    settings = ("Start", 250), ("End", 400), ("Step", 10), ("Start", 260), ("End", 500), ("Step", 5)
    return "".join(line.format(*setting) for setting in settings)


def hitachi(values=EEM):
    head = "Sample:\t'1\nModel:\tF-7000 FL\nROM Version:\t5J1\n" + scan_ranges("{} WL:\t{}.0 nm\n")
    return head + "EX Slit:\t5.0 nm\n\nData Points\n" + matrix(EM, EX, values.T)


def cary(names, positions, scans, mode="Intensity (a.u.)"):
    head = ",,".join(names) + ",\n" + f"Wavelength (nm),{mode}," * len(names) + "\n"
    table = rows(*(column for scan in scans for column in (positions, scan)), sep=",")
    return head + table + f"\n{names[0]},\nInstrument    Cary Eclipse\n3-D Mode   ON\n"


def jcamp(table, points, first=400, last=458, title="oil", form="XYDATA=(X++(Y..Y))"):
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ note\n##XUNITS=NANOMETERS\n##YUNITS=ABSORBANCE\n"
        f"##FIRSTX={first}\n##LASTX={last}\n##YFACTOR=0.5\n##NPOINTS={points}\n"
        f"##{form}\n{table}##END=\n"
    )


def asd(version=b"as7", splices=(420, 440)):
    header = bytearray(version.ljust(484, b"\0"))
    header[186] = 1
    struct.pack_into("<ffB", header, 191, 400, 2, 0 if version == b"ASD" else 2)
    struct.pack_into("<H", header, 204, len(NM))
    struct.pack_into("<ff", header, 444, *splices)
    if version == b"ASD":
        return bytes(header) + Y.astype("<f4").tobytes()
    reference = struct.pack("<HddH", 0xFFFF, 0, 0, 5) + b"white" + (4 * Y).tobytes()
    return bytes(header) + Y.tobytes() + reference


def spc(traces):
    """Fixed-point values, as GRAMS writes them; a lone trace's exponent is the header's."""
    several = len(traces) > 1
    head = struct.pack("<BBBbIddIBB", 4 * several, 0x4B, 0, 8, len(NM), 400, 458, len(traces), 3, 2)
    trace_head = struct.pack("<Bb30x", 0, 8 * several)
    body = (trace_head + (trace * 2**24).astype("<i4").tobytes() for trace in traces)
    return head.ljust(512, b"\0") + b"".join(body)


def old_spc():
    head = struct.pack("<BBhfffBB", 0, 0x4D, 8, len(NM), 400, 458, 3, 129).ljust(256, b"\0")
    return head + (Y * 2**24).astype("<i4").view("<i2").reshape(-1, 2)[:, ::-1].tobytes()


def opus():
    def parameter(name, kind, value):
        return name + struct.pack("<xHH", kind, len(value) // 2) + value

    y = Y[::-1].astype("<f4")
    numbers = {b"FXV": 458, b"LXV": 400, b"CSF": 1, b"MXY": y.max(), b"MNY": y.min()}
    status = b"".join(parameter(key, 1, struct.pack("<d", v)) for key, v in numbers.items())
    status += parameter(b"NPT", 0, struct.pack("<i", len(y))) + parameter(b"DPF", 0, b"\1\0\0\0")
    status += parameter(b"DXU", 3, b"WN\0\0") + parameter(b"END", 0, b"")
    directory = (0x3400, 9, 24, 0x100F, len(y), 60, 0x101F, len(status) // 4, 60 + y.nbytes)
    head = b"\n\n\xfe\xfe" + struct.pack("<d3I9I", 920622, 24, 3, 3, *directory)
    return head + y.tobytes() + status


def perkinelmer():
    def block(key, content):
        return struct.pack("<HI", key, len(content)) + content

    members = {
        35698: struct.pack("<dd", 458, 400),
        35701: struct.pack("<i", len(NM)),
        35703: b"\4\0cm-1",
        35704: b"\2\0%T",
        35708: struct.pack("<I", Y.nbytes) + Y[::-1].tobytes(),
    }
    body = b"".join(block(key, b"uu" + content) for key, content in members.items())
    return b"PEPE2D constant interval DataSet file".ljust(44, b"\0") + block(120, body)


def chemcam():
    nm = np.concatenate([start + np.arange(2048) / 32 for start in (240, 382, 473)]).round(3)
    shots = np.array([np.arange(6144) % 97, np.arange(6144) % 89], float)
    head = "# NSHOTS =   2 , , , ,\n# wave , shot1 , shot2 , median, mean\n"
    table = rows(nm, shots.T, shots.mean(0), shots.mean(0), sep=", ")
    return File("ccs.csv", head + table, (nm,), shots, "intensity")


def format_svc(positions, reflectance, overlap="Preserve"):
    head = (
        "/*** Spectra Vista SIG Data ***/\nname= a.sig\nunits= Radiance, Radiance\n"
        f"external data set1= {'0,' * 31}0\n"
        f"factors= 0.8, 0.8, 1.0 [Overlap: {overlap}, Matching Type: None]\ndata= \n"
    )
    reference = np.full(len(positions), 200.0)
    return head + rows(positions, reference, 2 * reflectance, reflectance, sep="  ")


def format_stellarnet(positions, values, mode="ABSOR"):
    status = f'"  {mode}->  Wave:420.00nm  Pix:7  Val:  0.000  Time:30ms  Avg:1  Ch:1\n'
    return '" File: a\n' + status + rows(positions, values, sep="  ")


def format_labspec(positions, spectra, unit="1/cm"):
    """One spectrum in two columns, or several as a series."""
    head = f"#Acq. time (s)=\t2\n#AxisType[0]=Intens\n#AxisUnit[1]={unit}\n"
    if len(spectra) == 1:
        return head + rows(positions, spectra[0])
    series = matrix(1.5 * np.arange(len(spectra)), positions, spectra)
    return head + "#AxisType[2]=Time\n#AxisUnit[2]=s\n" + series


def format_truematch(positions, spectra, kind="nm", version=1):
    text = f"[WITEC_TRUEMATCH_ASCII_HEADER]\nVersion = {version}.0\n\n"
    if version == 2:
        text += f"[XData]\n{rows(positions)}\n"
    for values in spectra:
        text += f"[SpectrumHeader]\nTitle = a\nSpectrumSize = {len(values)}\nXDataKind = {kind}\n\n"
        text += "[SampleMetaData]\ndouble Integration_Time = 0.5\n\n[SpectrumData]\n"
        text += (rows(values) if version == 2 else rows(positions, values)) + "\n"
    return text


def format_witec_graph(positions, values, unit="rel. 1/cm"):
    return (
        f"//Exported ASCII-File\n[Header]\nSizeGraph = {len(values)}\nXAxisUnit = {unit}\n"
        f"DataUnit = CCD cts\n\n[Data]\nX-Axis,Spec.Data 1\n{unit},CCD cts\n"
    ) + rows(positions, values, sep=", ")


def format_jaz(positions, processed, **counts):
    return (
        f"Jaz Data File\nNumber of Pixels in Processed Spectrum: {len(positions)}\n"
        ">>>>>Begin Processed Spectral Data<<<<<\n"
        + "\t".join(["W", *counts, "P"])
        + f"\n{rows(positions, *counts.values(), processed)}"
        + ">>>>>End Processed Spectral Data<<<<<\n"
    )


def format_bwtek(positions, values, laser_wavelength=785):
    """Both axes hold `positions`. The first pixel is outside the calibrated range."""
    head = (
        f"File Version;BWSpec4.11_1\npixel_num;2048\nlaser_wavelength;{laser_wavelength}\n"
        "Pixel;Wavelength;Raman Shift;Dark;Reference;Raw data #1;Dark Subtracted #1;"
        "Absorbance #1;\n0;   ;   ;9;65535;9;0;0;\n"
    )
    pixels, zeros = np.arange(len(values)) + 1, 0 * values
    counts = zeros + 9, zeros + 65535, values + 9, values, zeros
    return head + rows(pixels, positions, positions, *counts, sep=";").replace("\n", ";\n")


def format_renishaw(positions, spectra):
    """One spectrum, or several as a map."""
    if len(spectra) == 1:
        return "#Wave\t\t#Intensity\n" + rows(positions, spectra[0])
    return "#X\t\t#Y\t\t#Wave\t\t#Intensity\n" + "".join(
        rows(0 * values + 1.5 * index, 0 * values - 7, positions, values)
        for index, values in enumerate(spectra)
    )


def format_cary_shared_axis(names, positions, scans):
    head = f"Wavelength (nm),Intensity (a.u.),Z Axis,\n,{','.join(names)}\n,"
    z_values = rows([np.arange(len(names))], sep=",")
    return head + z_values + rows(positions, *scans, sep=",") + f"\n{names[0]}\nEx. Slit (nm)  5\n"


def format_ntuples(pages, variables="INTENSITY, TIME", units="ABSORBANCE, SECONDS"):
    """`pages` holds (page value, table symbol, values on NM) triples; Y is scaled by 0.5."""
    tables = "".join(
        f"##PAGE= T={page}\n##DATA TABLE= (X++({symbol}..{symbol})), XYDATA\n"
        + rows(NM[::5], 2 * values.reshape(-1, 5), sep=" ")
        for page, symbol, values in pages
    )
    return (
        "##TITLE= series\n##JCAMP-DX= 5.01\n##NTUPLES= UV/VIS SPECTRUM\n##SYMBOL= X, Y, T, I\n"
        f"##VAR_NAME= WAVELENGTH, {variables}\n##UNITS= NANOMETERS, {units}\n"
        "##VAR_DIM= 30, 30, , 30\n##FIRST= 400, , \n##LAST= 458, , \n##FACTOR= 1, 0.5, 1, 1\n"
        f"{tables}##END NTUPLES= UV/VIS SPECTRUM\n##END=\n"
    )


_OCEAN = (
    "Data from a.txt Node\n\nXAxis mode: Wavelengths\nNumber of Pixels in Spectrum: 30\n"
    ">>>>>Begin Spectral Data<<<<<\n"
)
_OCEAN_SHOTS = "".join(f"09:14:3{n}.643\t144742{n}\t" + rows([y]) for n, y in enumerate(SHOTS))
_AVANTES = (
    "Integration time [ms]: 6.00\nData measured with spectrometer [name]: 12U1\n"
    "Wave ;Sample ;Dark ;Reference;Absorbance\n[nm] ;[counts];[counts];[counts];[A.U.]\n\n"
)
_ANDOR = "\n\nData Type:      Counts\nAcquisition Mode:   Kinetics\nNumber in Kinetics Series: 3\n"
_SED = (
    "Version: 2.2\nDetectors: 512,256,256\nChannels: 30\nData:\n"
    "Wvl\tNorm. DN (Ref.)\tNorm. DN (Target)\tReflect. %\n"
)
_PEDS = "PE FL    SPECTRUM    ASCII   PEDS  1.60\n  -1\n#GR\nNM\n\n1.0\n0.0\n400\n2\n30\n8\n#DATA\n"
_JASCO = "TITLE,\nORIGIN,JASCO\nXUNITS,NANOMETERS\nYUNITS,{}\nNPOINTS,{}\nXYDATA\n{}\n{}"
_JASCO_FOOTER = "##### Extended Information\n[Comments]\n1,Smoothing\n"
_SHIMADZU = '"Software:","LabSolutions RF"\n' + scan_ranges('"{}:","{}.0 nm"\n') + '\n"RawData"\n'
_STACKED = "".join(f"{x:f}  \t{y:f}  \n" for scan in EEM for x, y in zip(EM, scan, strict=True))


def _spectra(name, content, values, signal, **more):
    return File(name, content, (NM,), np.atleast_2d(values), signal, **more)


def _eem(name, content, excitation=EX, **more):
    return File(name, content, (excitation, EM), EEM[None], "intensity", **more)


FILES = {
    file.name: file
    for file in (
        _spectra("v7.asd", asd(), Y, "intensity"),
        _spectra("v1.000", asd(b"ASD"), Y, "reflectance"),
        _spectra("opus.0", opus(), Y, "absorbance", unit="cm-1"),
        _spectra("one.spc", spc([Y]), Y, "absorbance"),
        _spectra("several.spc", spc(SHOTS), SHOTS, "absorbance"),
        _spectra("old.spc", old_spc(), Y, "reflectance"),
        _spectra("binary.sp", perkinelmer(), Y, "transmittance", unit="cm-1"),
        _spectra("text.sp", _PEDS + rows(NM, Y), Y, "intensity"),
        _spectra("plain.jdx", jcamp(rows(NM[::5], 2 * Y.reshape(-1, 5)), 30), Y, "absorbance"),
        _spectra(
            "pairs.jdx",
            jcamp(rows(NM, 2 * Y, sep=", "), 30, form="XYPOINTS=(XY..XY)"),
            Y,
            "absorbance",
        ),
        chemcam(),
        _spectra("ocean.txt", _OCEAN + rows(NM, Y), Y, "unknown"),
        _spectra(
            "shots.txt",
            _OCEAN + "\t\t" + rows([NM]) + _OCEAN_SHOTS,
            SHOTS,
            "unknown",
            counted=False,
        ),
        _spectra(
            "avantes.txt", _AVANTES + rows(NM, *SHOTS, Y, sep=";"), Y, "absorbance", counted=False
        ),
        _spectra("andor.asc", rows(NM, *SHOTS) + _ANDOR, SHOTS, "intensity"),
        _spectra("leaf.sed", _SED + rows(NM, *SHOTS[::-1]), Y, "reflectance"),
        _spectra(
            "jasco.csv",
            _JASCO.format("ABSORBANCE", 30, rows(NM[::-1], Y[::-1], sep=","), _JASCO_FOOTER),
            Y,
            "absorbance",
        ),
        _spectra("leaf.sig", format_svc(NM, Y), Y, "reflectance", counted=False),
        _spectra("dye.ABS", format_stellarnet(NM, Y), Y, "absorbance", counted=False),
        _spectra("labspec.txt", format_labspec(NM, [Y], "nm"), Y, "intensity", counted=False),
        _spectra(
            "series.txt", format_labspec(NM, SHOTS), SHOTS, "intensity", unit="cm-1", counted=False
        ),
        _spectra("truematch1.txt", format_truematch(NM, SHOTS), SHOTS, "intensity", counted=False),
        _spectra("truematch2.txt", format_truematch(NM, [Y], version=2), Y, "intensity"),
        _spectra("graph.txt", format_witec_graph(NM, Y), Y, "intensity", unit="cm-1"),
        _spectra("bwtek.txt", format_bwtek(NM, Y), Y, "intensity", unit="cm-1", counted=False),
        _spectra("wire.txt", format_renishaw(NM, [Y]), Y, "intensity", unit="cm-1", counted=False),
        _spectra(
            "map.txt", format_renishaw(NM, SHOTS), SHOTS, "intensity", unit="cm-1", counted=False
        ),
        _spectra("scope.jaz", format_jaz(NM, Y, D=0 * Y + 9, S=Y + 9), Y, "intensity"),
        _spectra(
            "scans.csv",
            format_cary_shared_axis("aaa", NM, SHOTS),
            SHOTS,
            "intensity",
            counted=False,
        ),
        _spectra(
            "pages.jdx",
            format_ntuples(zip((0, 5, 10), "YYY", SHOTS, strict=True)),
            SHOTS,
            "absorbance",
        ),
        _eem("jasco3d.csv", _JASCO.format("INTENSITY", 49, matrix(EM, EX, EEM.T, sep=","), "")),
        _eem("hitachi.TXT", hitachi()),
        _eem("rf6000.txt", _SHIMADZU + matrix(EX, EM, EEM, '"EX/EM"', ",")),
        _eem("stacked.TXT", _STACKED, np.arange(1, len(EX) + 1), counted=False),
        _eem("cary.csv", cary([f"a_EX_{x:.2f}" for x in EX], EM, EEM), counted=False),
        _eem("aqualog.dat", matrix(EM, EX[::-1], EEM[::-1].T, "Wavelength"), counted=False),
        _eem("bare.csv", matrix(EM, EX, EEM.T, sep=","), counted=False),
        _eem("turned.csv", matrix(EX, EM, EEM, sep=","), counted=False),
    )
}

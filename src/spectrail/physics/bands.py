"""Near-infrared, mid-infrared and Raman bands, to suggest what a position may stand for.

Bands overlap and shift with the matrix, so an assignment is a hint, never an identification.
The near-infrared ranges are the usual textbook ones. Where the other tables' sources give a
single position, the range is a window around it.
"""

type BandTable = tuple[tuple[float, float, str], ...]

_BANDS = (
    (735, 770, "O–H 3rd overtone (water); C–H 4th overtone"),
    (865, 885, "C–H 3rd overtone (aromatic)"),
    (895, 919, "C–H 3rd overtone (CH₃; protein)"),
    (919, 942, "C–H 3rd overtone (CH₂; fat, oil)"),
    (950, 1000, "O–H 2nd overtone (water, alcohol, sugar)"),
    (1000, 1060, "N–H 2nd overtone (protein); C–H combination"),
    (1130, 1160, "C–H 2nd overtone (aromatic)"),
    (1160, 1200, "C–H 2nd overtone (CH₃, HC=CH)"),
    (1200, 1240, "C–H 2nd overtone (CH₂, CH)"),
    (1350, 1398, "C–H combination (CH₃, CH₂)"),
    (1398, 1470, "O–H 1st overtone (water, clay, starch)"),
    (1470, 1540, "N–H 1st overtone (protein); bonded O–H"),
    (1540, 1600, "bonded O–H 1st overtone (starch, cellulose)"),
    (1620, 1690, "C–H 1st overtone (aromatic, =CH)"),
    (1690, 1785, "C–H 1st overtone (CH₃, CH₂; fat, oil)"),
    (1890, 1970, "O–H combination (water)"),
    (1970, 2075, "N–H combination (protein)"),
    (2075, 2130, "O–H and C–O combination (starch, cellulose)"),
    (2130, 2192, "amide combination (protein); =C–H combination"),
    (2192, 2230, "Al–OH combination (clay); amide combination"),
    (2250, 2298, "O–H and C–H combination (starch, cellulose)"),
    (2298, 2370, "C–H combination (fat, oil); carbonate"),
)
#: In cm-1. Sources: J. Spectrosc. 2012, article 513286, table 2; Sci. Rep. 10 (2020) 2155,
#: table 2; Sci. Rep. 11 (2021), doi:10.1038/s41598-021-88056-3, table 1; for oils, Appl.
#: Spectrosc. 57 (2003) 413; for carbonates, J. Raman Spectrosc. (2006), doi:10.1002/jrs.1518.
_RAMAN_BANDS = (
    (420, 435, "phosphate (hydroxyapatite)"),
    (476, 495, "glycogen"),
    (500, 545, "S–S stretch (protein)"),
    (615, 650, "ring C–C twist (phenylalanine, tyrosine)"),
    (718, 752, "ring breathing (adenine, thymine)"),
    (778, 795, "O–P–O stretch (nucleic acid)"),
    (822, 860, "ring breathing (tyrosine); C–C stretch (proline)"),
    (890, 945, "C–C stretch (protein backbone, proline)"),
    (995, 1012, "aromatic ring breathing (phenylalanine)"),
    (1055, 1075, "C–C stretch (lipid chain)"),
    (1075, 1105, "PO₂⁻ stretch (nucleic acid); carbonate stretch"),
    (1115, 1140, "C–C and C–N stretch (lipid, protein)"),
    (1155, 1178, "C–O stretch, C–O–H bend; tyrosine"),
    (1225, 1285, "amide III (protein); =C–H bend (unsaturated lipid)"),
    (1285, 1320, "CH₂ twist (lipid); amide III"),
    (1328, 1350, "C–H deformation (protein, lipid); adenine"),
    (1415, 1470, "CH₂ and CH₃ deformation (lipid, protein)"),
    (1500, 1530, "C=C stretch (conjugated, aromatic)"),
    (1545, 1625, "aromatic ring stretch (phenylalanine, tyrosine, tryptophan)"),
    (1635, 1685, "C=C stretch (unsaturated lipid); amide I (protein)"),
    (1720, 1755, "C=O stretch (ester)"),
    (2835, 2900, "CH₂ stretch (lipid)"),
    (2900, 2990, "CH₃ and CH₂ stretch (protein, lipid)"),
)
#: In cm-1. Sources: the group frequency tables of UCLA WebSpectra and of UMass OWL; Sci. Rep. 15
#: (2025), doi:10.1038/s41598-025-15190-7, table 1; for minerals, doi:10.1002/jrs.1518 and
#: Nguyen, Janik and Raupach, "Diffuse reflectance infrared Fourier transform (DRIFT)
#: spectroscopy in soil studies".
_INFRARED_BANDS = (
    (680, 860, "aromatic C–H bend"),
    (870, 890, "carbonate bend"),
    (1000, 1180, "C–O stretch (carbohydrate, alcohol, ether); Si–O stretch (silicate)"),
    (1180, 1290, "C–O–C stretch (ester); PO₂⁻ stretch"),
    (1290, 1330, "amide III (protein)"),
    (1360, 1410, "C–H bend (CH₃); COO⁻ stretch"),
    (1410, 1475, "C–H bend (CH₂, CH₃); carbonate stretch"),
    (1480, 1520, "aromatic ring stretch"),
    (1520, 1570, "amide II (protein)"),
    (1590, 1620, "aromatic ring stretch"),
    (1620, 1690, "amide I (protein); C=C stretch"),
    (1690, 1730, "C=O stretch (acid, ketone, aldehyde)"),
    (1730, 1760, "C=O stretch (ester; fat, oil)"),
    (2100, 2260, "C≡C and C≡N stretch"),
    (2500, 2600, "carbonate combination; O–H stretch (acid)"),
    (2840, 2980, "C–H stretch (CH₂, CH₃)"),
    (3000, 3100, "=C–H stretch (alkene, aromatic)"),
    (3200, 3550, "bonded O–H stretch; N–H stretch"),
    (3550, 3700, "free O–H stretch"),
)


def assign_band(wavelength_nm: float) -> str | None:
    return _find_band(_BANDS, wavelength_nm)


def assign_raman_band(shift: float) -> str | None:
    """Name the band at a Raman `shift` in cm-1."""
    return _find_band(_RAMAN_BANDS, shift)


def assign_infrared_band(wavenumber: float) -> str | None:
    """Name the band at a `wavenumber` in cm-1. Above 4000 cm-1 it is a near-infrared band."""
    if wavenumber > 4000:
        return assign_band(1e7 / wavenumber)
    return _find_band(_INFRARED_BANDS, wavenumber)


def _find_band(bands: BandTable, position: float) -> str | None:
    return next((name for low, high, name in bands if low <= position < high), None)

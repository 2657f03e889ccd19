"""The element that a target's name speaks of."""

import re

from spectrail.physics.atomic import SYMBOLS

_SPELT_OUT = """
hydrogen=H lithium=Li beryllium=Be boron=B carbon=C nitrogen=N fluorine=F sodium=Na
magnesium=Mg aluminium=Al aluminum=Al silicon=Si silica=Si phosphorus=P sulfur=S sulphur=S
chlorine=Cl potassium=K calcium=Ca titanium=Ti vanadium=V chromium=Cr manganese=Mn iron=Fe
cobalt=Co nickel=Ni copper=Cu zinc=Zn arsenic=As rubidium=Rb strontium=Sr zirconium=Zr
niobium=Nb molybdenum=Mo silver=Ag cadmium=Cd tin=Sn antimony=Sb barium=Ba tungsten=W
platinum=Pt gold=Au mercury=Hg lead=Pb bismuth=Bi uranium=U
"""
_NAMES = dict(pair.split("=") for pair in _SPELT_OUT.split())
#: An element alone, or as an oxide such as K2O or FeOT.
_FORMULA = re.compile(r"([A-Z][a-z]?)\d*(O\d*T?)?")


def analyte_of(name: str) -> str | None:
    """`Zn` for `Zn`, `zinc_wt_pct` or `ZnO (%)`. A unit in brackets is not looked at."""
    for word in re.findall(r"[A-Za-z0-9]+", re.split(r"[(\[]", name)[0])[:2]:
        if word.casefold() in _NAMES:
            return _NAMES[word.casefold()]
        if (formula := _FORMULA.fullmatch(word)) and formula[1] in SYMBOLS:
            # After another word, a lone K is far more likely kelvin than potassium.
            return formula[1] if name.startswith(word) or word != "K" else None
    return None

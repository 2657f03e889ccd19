"""Simulators: synthetic spectra whose truth is known."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from spectrail.simulate.eem import simulate_eem
from spectrail.simulate.eem_design import EemDesign
from spectrail.simulate.libs import Simulation, simulate_libs
from spectrail.simulate.libs_design import LibsDesign, LibsPart, paper_design
from spectrail.simulate.nir import simulate_nir
from spectrail.simulate.nir_design import NirDesign
from spectrail.simulate.shortcuts import with_baseline_leak

AnyDesign = LibsDesign | NirDesign | EemDesign
#: By the `kind` that a design states.
DESIGNS: dict[str, type[AnyDesign]] = {"libs": LibsDesign, "nir": NirDesign, "eem": EemDesign}


def with_kind(content: Any) -> Any:
    return {"kind": "libs", **content} if isinstance(content, dict) else content


#: What a study's `data.simulate` may hold.
Design = Annotated[AnyDesign, Field(discriminator="kind"), BeforeValidator(with_kind)]

__all__ = [
    "DESIGNS",
    "Design",
    "EemDesign",
    "LibsDesign",
    "LibsPart",
    "NirDesign",
    "Simulation",
    "paper_design",
    "simulate_eem",
    "simulate_libs",
    "simulate_nir",
    "with_baseline_leak",
]

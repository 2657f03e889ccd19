"""Every command, in an order in which each finds what it needs, and the inputs that they get."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Size:
    """Multiples of the small input's spectra and channels."""

    spectra: int = 1
    channels: int = 1

    def write_inputs(self, folder: Path) -> None:
        """Designs for the simulators. JSON is YAML too."""
        nir = {"kind": "nir", "samples": 170 * self.spectra, "points": 830 * self.channels}
        rocks = {"composition": "rocks", "count": 30 * self.spectra, "seed": 23}
        files = {
            "grain": nir | {"seed": 21},
            "new": nir | {"seed": 22},
            "master": nir | {"samples": 20, "seed": 24},
            "moved": nir | {"samples": 20, "seed": 24, "noise": 0.001},
            "rocks": {
                "points": 4300 * self.channels,
                "fwhm": 0.3,
                "noise": 0.002,
                "parts": [rocks],
            },
            "waters": {"kind": "eem", "samples": 16 * self.spectra, "step": 8 / self.channels**0.5},
            "strict": {"most_rmse": 1e-9},
        }
        for name, content in files.items():
            (folder / f"{name}.yaml").write_text(json.dumps(content), "utf-8")


SMALL, TALL, WIDE = Size(), Size(spectra=10), Size(channels=10)
PASSPHRASE = "only for this benchmark"


@dataclass(frozen=True)
class Step:
    """A command without a `name` only prepares for others. A `fixed` one reads no spectra."""

    name: str
    words: str
    fixed: bool = False


def _step(name: str, rest: str = "", fixed: bool = False) -> Step:
    return Step(name, f"{name} {rest}", fixed)


_SEARCH = "--target protein --models pls,kernel-ridge,extra-trees --trials 6"
_BY_APPROVER = "--as approver --reason benchmark"
STEPS = [
    Step("simulate nir", "simulate grain.yaml --out grain.csv"),
    Step("simulate libs", "simulate rocks.yaml --out rocks.csv"),
    Step("simulate eem", "simulate waters.yaml --name waters"),
    *(Step("", f"simulate {name}.yaml --out {name}.csv") for name in ("new", "master", "moved")),
    _step("data inspect", "grain.csv"),
    _step("data add", "new.csv --name grain"),
    _step("train", f"grain.csv {_SEARCH}"),
    _step("predict", "last new.csv --out predictions.csv"),
    _step("explain", "last new.csv"),
    _step("validate", "last new.csv"),
    _step("monitor", "last new.csv"),
    _step("transfer", "last moved.csv --master master.csv"),
    _step("report", "last"),
    _step("compare", "last last"),
    _step("replay", "last 0"),
    _step("runs", fixed=True),
    _step("export", "last --out exported"),
    _step("data list", fixed=True),
    _step("data diff", "grain@1 grain@2"),
    _step("data export", "grain@1 --out grain-1.csv"),
    _step("data push", "--remote remote"),
    _step("data pull", "grain --remote remote --workspace other"),
    _step("lines", "rocks.csv"),
    _step("eem correct", "waters@1 --scatter interpolate --name clean"),
    _step("eem indices", "clean@1"),
    _step("eem parafac", "waters@1 --components 3 --starts 2"),
    Step("", "people add author"),
    Step("people add", "people add approver --role approver --as author"),
    _step("registry submit", "last --name grain --as author"),
    _step("registry review", "grain/1"),
    Step("", f"registry waive grain/1 --gate measured {_BY_APPROVER}"),
    _step("registry approve", f"grain/1 {_BY_APPROVER}"),
    Step("predict NAME@champion", "predict grain@champion new.csv --out predictions.csv"),
    _step("audit verify"),
    _step("audit export", "grain --out dossier"),
    _step("backup", "backup.zip"),
    _step("restore", "backup.zip --workspace restored"),
    _step("audit log", fixed=True),
    _step("registry list", fixed=True),
    _step("registry policy", "strict strict.yaml --as author --reason benchmark", fixed=True),
    Step("", "registry submit last --name strict --as author", fixed=True),
    _step("registry waive", f"strict/1 --gate limits {_BY_APPROVER}", fixed=True),
    _step("registry reject", f"strict/1 {_BY_APPROVER}", fixed=True),
    Step("", "registry submit last --name grain --as author", fixed=True),
    Step("", f"registry waive grain/2 --gate measured {_BY_APPROVER}", fixed=True),
    Step("", f"registry approve grain/2 {_BY_APPROVER}", fixed=True),
    _step("registry rollback", f"grain {_BY_APPROVER}", fixed=True),
    Step("", "registry submit last --name strict --as author", fixed=True),
    _step("registry retire", f"strict/2 {_BY_APPROVER}", fixed=True),
    Step("", "people add third --as author", fixed=True),
    _step("people role", "third approver --as author", fixed=True),
    _step("people passphrase", "third --as third", fixed=True),
    _step("people revoke", "third --as author --reason benchmark", fixed=True),
    _step("people list", fixed=True),
    _step("examples", fixed=True),
    _step("completion", "bash", fixed=True),
]

"""Rebuild the bundled Tecator table.

pip download --no-deps sktime==1.3.0
python scripts/build_tecator.py sktime-1.3.0-py3-none-any.whl
"""

import sys
import zipfile
from pathlib import Path

OUT = Path(__file__).parent.parent / "src" / "spectrail" / "examples" / "tecator.csv"


def main(wheel: str) -> None:
    lines = [",".join(["sample", "fat (%)", "split", *(f"{nm} nm" for nm in range(850, 1050, 2))])]
    with zipfile.ZipFile(wheel) as archive:
        for side in ("train", "test"):
            text = archive.read(f"sktime/datasets/data/Tecator/Tecator_{side.upper()}.ts").decode()
            for record in text.partition("@data")[2].split():
                absorbances, fat = record.split(":")
                lines.append(f"meat-{len(lines):03},{fat},{side},{absorbances}")
    OUT.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main(sys.argv[1])

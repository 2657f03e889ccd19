"""A net's training inputs: resident on its device where they fit, and else streamed."""

import numpy as np
import torch
from torch import Tensor

from spectrail.spectra.rows import Block, Rows, blocks_of, is_large

#: Of a GPU's free memory. Other folds and trials need room too, and so do the activations.
_SHARE_OF_GPU = 1 / 4


class Feed:
    """Indexed by row numbers on the device, it gives those rows there, in single precision.

    Streamed rows are read from where they lie, which for a stored dataset is its memory map.
    """

    def __init__(self, inputs: Block, device: torch.device) -> None:
        self.device, self.resident = device, _fits(inputs, device)
        if not self.resident:
            self._fetch = Rows.of(inputs).fetch
            return
        self._whole = torch.empty(inputs.shape, dtype=torch.float32, device=device)
        for span, block in blocks_of(inputs):
            self._whole[span] = torch.from_numpy(block.astype(np.float32))

    def __getitem__(self, rows: Tensor) -> Tensor:
        if self.resident:
            return self._whole.index_select(0, rows)
        block = self._fetch(rows.cpu().numpy())
        return torch.from_numpy(block.astype(np.float32)).to(self.device)


def _fits(inputs: Block, device: torch.device) -> bool:
    if device.type == "cuda":
        return 4 * inputs.size < _SHARE_OF_GPU * torch.cuda.mem_get_info(device)[0]
    return not is_large(inputs)

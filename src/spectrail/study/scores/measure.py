"""All five scores of a frozen model. Training, `explain` and a later audit all come here."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from spectrail.study.parts import Predictor
from spectrail.study.scores.attention import attention
from spectrail.study.scores.explained import Explained
from spectrail.study.scores.faithfulness import faithfulness
from spectrail.study.scores.intervention import intervention
from spectrail.study.scores.refits import Refits
from spectrail.study.scores.score import Score
from spectrail.study.scores.signal import find_signals

if TYPE_CHECKING:  # A loaded model needs nothing of studies, which are slow to import.
    from spectrail.study.problem import Problem


def measure_scores(
    explained: Explained,
    problem: Problem | None = None,
    twins: Sequence[Predictor] = (),
    retrain_nets: bool = True,
) -> dict[str, Score]:
    """Given the `problem`, the explained spectra are its own. `twins` have other seeds."""
    typical = explained.blocks if problem else explained.predictor.background
    least, refits = problem.least_attention if problem else None, Refits(explained, problem)
    measures: dict[str, Callable[[], Score]] = {
        "attention": lambda: attention(
            explained.values, find_signals(explained.channels, typical), least
        ),
        "intervention": lambda: intervention(explained, typical),
        "faithfulness": lambda: faithfulness(explained),
        "stability": lambda: refits.stability(twins, retrain_nets),
        "sanity": refits.sanity,
    }
    return {name: _guarded(measure) for name, measure in measures.items()}


def _guarded(measure: Callable[[], Score]) -> Score:
    """A score that cannot be measured says why, and never costs the model."""
    try:
        score = measure()
    except (ArithmeticError, ValueError) as error:
        return Score(f"it failed: {error}")
    finite = score.value is None or np.isfinite(score.value + (score.chance or 0))
    return score if finite else Score("the model gives no finite value for altered spectra")

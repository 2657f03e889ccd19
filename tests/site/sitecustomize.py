"""Imported by every Python subprocess of the tests: deprecated calls from spectrail are errors.

$PYTHONWARNINGS cannot do this, since it matches module names literally. Helper processes run a
spectrail module as `__main__`.
"""

import warnings

for category in (DeprecationWarning, PendingDeprecationWarning, FutureWarning):
    warnings.filterwarnings("error", category=category, module=r"spectrail(\.|$)|__main__$")

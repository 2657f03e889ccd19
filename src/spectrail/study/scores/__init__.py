"""Whether a model is right for the right reasons. `docs/explanation-scores.md` defines each."""

"""The gates. Each yields findings; one that cannot be measured has not passed."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy.special import bdtr

from spectrail.errors import InputError, IntegrityError, count, listing
from spectrail.evaluate.metrics import clearly_lower
from spectrail.registry.candidate import Candidate, Tested
from spectrail.registry.leakage import describe_leaks, find_leaks
from spectrail.registry.policy import Policy
from spectrail.spectra.arrays import Array
from spectrail.spectra.labels import reference_values
from spectrail.study.model import Model
from spectrail.study.scores.attention import NO_SIGNAL
from spectrail.study.scores.intervention import NO_NUISANCE
from spectrail.study.scores.score import DEFINITIONS, withhold_scores
from spectrail.study.testing import is_covered

_DRAWS, _CONFIDENCE = 2000, 0.9
#: Coverage fails when a sound model would cover so few this rarely.
_CHANCE = 0.01


@dataclass(frozen=True)
class Finding:
    """`passed` is None where it could not be told. One that does not `apply` never blocks."""

    passed: bool | None
    detail: str
    value: float | None = None
    limit: float | None = None
    target: str | None = None
    applies: bool = True


@dataclass(frozen=True)
class Champion:
    name: str
    model: Model
    seen: dict[str, list[str]]


@dataclass(frozen=True)
class Hearing:
    """`champion` loads the present one, if there is one."""

    candidate: Candidate
    policy: Policy
    champion: Callable[[], Champion] | None
    test_uses: int
    #: What became of earlier versions of this name that held the very same model.
    turned_down: list[str]

    def tested(self) -> list[Tested]:
        for each in self.candidate.tested:
            if not each.predictions:
                raise InputError(
                    f"No test sample has both a value of {each.target.name} and a prediction."
                )
        return self.candidate.tested


def measure_gates(hearing: Hearing) -> list[dict[str, Any]]:
    results = []
    for name, gate in _GATES.items():
        try:
            findings = list(gate(hearing))
        except (InputError, IntegrityError) as error:
            findings = [Finding(False if name == "dataset" else None, str(error))]
        for finding in findings:
            facts = asdict(finding)
            required = facts.pop("applies") and hearing.policy.requires(name)
            results.append({"name": name, "required": required, **facts})
    return results


def _dataset(hearing: Hearing) -> Iterator[Finding]:
    from spectrail.backends import dvc_remote
    from spectrail.errors import BackendError

    stored = dict.fromkeys(
        own.sources[0] for own in (hearing.candidate.dataset, hearing.candidate.test)
    )
    detail = f"Retrieved and checked against its hash: {listing(stored)}."
    store = hearing.candidate._store
    if not (url := dvc_remote.remembered(store)):
        yield Finding(True, detail)
        return
    try:
        statuses = dvc_remote.check_versions(store, list(map(store.catalogue.find, stored)), url)
    except BackendError as error:
        yield Finding(None, f"{detail} {error}")
        return
    intact = dvc_remote.RemoteStatus.INTACT
    if absent := [name for name, status in zip(stored, statuses, strict=True) if status != intact]:
        remedy = "Run spectrail data push, and submit again."
        yield Finding(False, f"Not pushed to {url}, or damaged there: {listing(absent)}. {remedy}")
    else:
        yield Finding(True, f"{detail} The remote has an intact copy.")


def _measured(hearing: Hearing) -> Iterator[Finding]:
    origin = hearing.candidate.test.origin
    yield Finding(origin == "measured", f"The test spectra are {origin}.")


def _leakage(hearing: Hearing) -> Iterator[Finding]:
    hearing.candidate.scores(hearing.policy.bands)  # It checks what the model was trained on.
    leaks = find_leaks(hearing.candidate)
    leaked_count = len({sample for _, ids in leaks for sample in ids})
    clean = "No test sample shares an id, a spectrum, a group or a batch with training."
    yield Finding(not leaks, describe_leaks(leaks) or clean, leaked_count, 0)


def _compare_with_baseline(candidate: Candidate, tested: Tested) -> tuple[bool, Array, Array]:
    """Return whether the model beats a constant prediction, and the losses of both."""
    trained = list(reference_values(candidate.training, tested.target).values())
    guess = Counter(trained).most_common(1)[0][0] if tested.target.classes else np.mean(trained)
    losses = tested.losses(tested.values)
    baseline_losses = tested.losses(guess)
    passed = bool(losses.mean() < baseline_losses.mean())
    # Absolute errors make the steadier test, but a few wild ones must not slip past it.
    passed &= clearly_lower(losses**0.5, baseline_losses**0.5, tested.units)
    return passed, losses, baseline_losses


def _baseline(hearing: Hearing) -> Iterator[Finding]:
    for own in hearing.tested():
        passed, losses, trivial = _compare_with_baseline(hearing.candidate, own)
        what = "the commonest class" if own.target.classes else "the mean"
        detail = f"{_measure(own)} on {count(len(losses), 'test sample')}: "
        detail += f"{'clearly' if passed else 'not clearly'} better than guessing {what}."
        yield Finding(passed, detail, own.headline(losses), own.headline(trivial), own.target.name)


def _measure(own: Tested) -> str:
    return "Accuracy" if own.target.classes else "RMSE"


def _limited(hearing: Hearing) -> Iterator[tuple[Tested, float]]:
    policy, targets = hearing.policy, hearing.candidate.model.targets
    for limits, classes in ((policy.most_rmse, False), (policy.least_accuracy, True)):
        own = {target.name for target in targets if bool(target.classes) == classes}
        if unknown := set(limits) - own if isinstance(limits, dict) else limits and not own:
            what = listing(sorted(unknown)) if isinstance(unknown, set) else "that kind of target"
            raise InputError(
                f"The policy sets a limit on {what}, which the model does not predict."
            )
    for tested in hearing.tested() if policy.most_rmse or policy.least_accuracy else ():
        if (limit := policy.limit(tested.target.name, bool(tested.target.classes))) is not None:
            yield tested, limit


def _within(own: Tested, limit: float, where: str) -> Finding:
    value = own.headline(own.losses(own.values))
    passed = value >= limit if own.target.classes else value <= limit
    return Finding(passed, f"{_measure(own)} {where}.", value, limit, own.target.name)


def _limits(hearing: Hearing) -> Iterator[Finding]:
    return (_within(own, limit, "on the test set") for own, limit in _limited(hearing))


def _groups(hearing: Hearing) -> Iterator[Finding]:
    if not (column := hearing.policy.group):
        return
    if not (limited := list(_limited(hearing))):
        raise InputError("The policy names a group, but neither most_rmse nor least_accuracy.")
    test = hearing.candidate.test
    group_of = dict(zip(test.samples.ids, test.column(column).cells, strict=True))
    for own, limit in limited:
        groups = np.array([group_of[sample] for sample in own.ids])
        if unmeasured := sorted({group_of[sample] for sample in own.refused} - set(groups)):
            raise InputError(f"No sample of {column} {listing(unmeasured)} got a prediction.")
        findings = [
            _within(own.take(groups == name), limit, f'where it is worst: {column} "{name}"')
            for name in np.unique(groups)
        ]
        yield (min if own.target.classes else max)(findings, key=lambda each: each.value or 0)


def _coverage(hearing: Hearing) -> Iterator[Finding]:
    for own, predictor in zip(
        hearing.tested(), hearing.candidate.model.parts.predictors, strict=True
    ):
        pairs = zip(own.predictions, own.truth.tolist(), strict=True)
        covered = sum(is_covered({**vars(p), "reference": truth}) for p, truth in pairs)
        total = len(own.predictions) + len(own.refused)
        # Related samples miss together, so the test counts the independent ones.
        trials = len(set(own.units)) + len(own.refused)
        least = float(
            (bdtr(np.arange(trials + 1), trials, predictor.level) < _CHANCE).sum() / trials
        )
        what = "class sets" if own.target.classes else "intervals"
        detail = f"The {predictor.level:.0%} {what} hold {covered} of {total} references."
        yield Finding(covered / total >= least, detail, covered / total, least, own.target.name)


def _champion(hearing: Hearing) -> Iterator[Finding]:
    if not hearing.champion:
        return
    champion, candidate = hearing.champion(), hearing.candidate
    known, tested = set(candidate.known_to(champion.seen)), hearing.tested()
    theirs = {(p.target, p.id): p.value for p in champion.model.predict(candidate.test)}
    for target in champion.model.targets:
        kind = (target.name, target.task, target.unit)
        own = next(
            (t for t in tested if (t.target.name, t.target.task, t.target.unit) == kind), None
        )
        if not own:
            yield Finding(
                False,
                f"This does not predict {target.name} as {champion.name} does, in the same unit.",
            )
            continue
        own = own.take(
            np.array([s not in known and theirs[target.name, s] is not None for s in own.ids])
        )
        yield _not_worse(
            own, np.array([theirs[target.name, s] for s in own.ids]), champion, hearing.policy
        )


def _not_worse(own: Tested, theirs: np.ndarray, champion: Champion, policy: Policy) -> Finding:
    name, classes = own.target.name, bool(own.target.classes)
    limit = policy.accuracy_margin if classes else 1 + policy.rmse_margin
    groups, units = np.unique(own.units, return_inverse=True)
    if len(groups) < policy.least_samples:
        few = count(len(groups), "independent test sample is", "independent test samples are")
        detail = f"Inconclusive: {few} new to {champion.name}, and it takes {policy.least_samples}."
        return Finding(None, detail, None, limit, name)
    totals = [np.bincount(units, own.losses(values)) for values in (own.values, theirs)]
    draws = np.random.default_rng(0).multinomial(
        len(groups), [1 / len(groups)] * len(groups), _DRAWS
    )
    weights = np.vstack([np.ones(len(groups)), draws])
    ours, others, sizes = (weights @ each for each in (*totals, np.bincount(units)))
    worse = (ours - others) / sizes if classes else np.sqrt((ours + 1e-200) / (others + 1e-200))
    found, bound = float(worse[0]), float(np.quantile(worse[1:], _CONFIDENCE))
    passed = True if bound <= limit else False if found > limit else None
    what = (
        f"The share of mistakes is {found:+.1%} from" if classes else f"RMSE is {found:.2f} times"
    )
    detail = f"{'Inconclusive. ' * (passed is None)}{what} that of {champion.name} on "
    detail += f"{count(len(theirs), 'sample')}. The value is its {_CONFIDENCE:.0%} bound."
    return Finding(passed, detail, bound, limit, name)


def _history(hearing: Hearing) -> Iterator[Finding]:
    if hearing.turned_down:
        yield Finding(
            False, f"The same model was submitted before: {listing(hearing.turned_down)}."
        )


def _test_uses(hearing: Hearing) -> Iterator[Finding]:
    uses, most = hearing.test_uses, hearing.policy.most_test_uses
    yield Finding(uses <= most, f"{count(uses, 'model')} submitted on this test set.", uses, most)


def _is_unusable(candidate: Candidate, target: str) -> bool:
    """Return whether a batch explains `target`, or neither validation nor test shows skill."""
    if any(each.target == target and not each.is_grouped for each in candidate.cohort.confounders):
        return True
    index = [each.name for each in candidate.model.targets].index(target)
    tested = candidate.tested[index]
    return not candidate.trained.parts.predictors[index].has_skill and not (
        tested.predictions and _compare_with_baseline(candidate, tested)[0]
    )


def _score(name: str) -> Callable[[Hearing], Iterator[Finding]]:
    def gate(hearing: Hearing) -> Iterator[Finding]:
        stated = {str(key): limit for key, limit in hearing.policy.scores.items()}
        for target, scores in hearing.candidate.scores(hearing.policy.bands).items():
            score = replace(scores[name], limit=stated.get(name, scores[name].limit))
            applies = score.basis not in (NO_SIGNAL, NO_NUISANCE)
            # A failed score still names a fault, but a passed one is no evidence for such a model.
            if score.passed and _is_unusable(hearing.candidate, target):
                score = withhold_scores()[name]
            detail = f"{DEFINITIONS[name]} Chance gives {score.chance or 0:.2f}."
            detail = f"Not measured: {score.basis}." if score.value is None else detail
            yield Finding(score.passed, detail, score.value, score.limit, target, applies)

    return gate


_GATES: dict[str, Callable[[Hearing], Iterator[Finding]]] = {
    "dataset": _dataset,
    "measured": _measured,
    "leakage": _leakage,
    "baseline": _baseline,
    "limits": _limits,
    "groups": _groups,
    "coverage": _coverage,
    "champion": _champion,
    "history": _history,
    "test-uses": _test_uses,
    **{name: _score(name) for name in DEFINITIONS},
}

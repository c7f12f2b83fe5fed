"""The sets of features under test, and the columns that each one reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import clone

from catenc._bins import with_any_edges
from catenc._encoder import Encoder
from catenc._evaluation.transformers import Wants, check, is_auto, is_transformer, parts_of
from catenc._history import History
from catenc._history_encoder import HistoryEncoder
from catenc._language import feature_text, features_text, quote, terms_in
from catenc._tally import Tally
from catenc._text import printable, quoted

BASELINE = "no feature"


@dataclass(frozen=True)
class Offer:
    """What `evaluate` has for a set that does not say it all itself."""

    seed: int = 0
    time: str | None = None
    is_in_order: bool = False  # the test rows may follow the training rows in time
    target: str | None = None
    usual: Sequence[str] = ()  # the columns to encode
    whole: Sequence[str] = ()  # every column with no other role


@dataclass
class Candidate:
    """A transformer, and features that need a history. Either may be absent."""

    transformer: Any = None
    windowed: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # that are encoded
    others: list[str] = field(default_factory=list)  # that a fit also needs
    terms: list[str] = field(default_factory=list)  # the keys that its features look up
    reads: list[dict[str, Any]] = field(default_factory=list)  # as a tally's
    wants: Wants = field(default_factory=Wants)

    def read(self, features: Any) -> None:
        reads = [
            read for read in Tally(with_any_edges(features))._reads if read["column"] is not None
        ]
        self.columns += [read["column"] for read in reads if read["role"] in ("key", "unit")]
        self.others += [read["column"] for read in reads]
        self.terms += terms_in(features_text(features))
        self.reads += reads

    def read_history(self, history: History) -> None:
        layout = history._layout
        self.columns += history._recorded[:-1]
        self.others += filter(None, [history._time, layout.label_time, layout.arrival_time])
        self.terms += terms_in(features_text(history.features))

    @property
    def inputs(self) -> list[str]:
        """Every column that a fit needs."""
        return list(dict.fromkeys([*self.columns, *self.others]))


def usual_sets(columns: Sequence[str]) -> dict[str, Any]:
    def each(kind: str, **options: Any) -> list[str]:
        return [feature_text(kind, column, options) for column in columns]

    return {
        "label": each("label"),
        "count": each("count"),
        "target": each("target"),
        "target + count": each("target", unknown="rare") + each("count", exclude_self=True),
        "auto": "auto",
    }


def _of_transformer(transformer: Any, offer: Offer) -> Candidate:
    check(transformer)
    has_history = any(isinstance(part, HistoryEncoder) for part in parts_of(transformer))
    if has_history and not offer.is_in_order:
        raise ValueError("a HistoryEncoder needs a split by time; name the time column")
    wants = Wants().add(transformer)
    given = offer.whole if wants.whole else offer.usual if wants.usual else []
    candidate = Candidate(transformer, columns=[*given, *wants.names], wants=wants)
    for step in wants.steps:
        if isinstance(step, Encoder):
            candidate.read(step.features)
            candidate.others += filter(None, [step.groups])
            continue
        options = step.get_params()
        label = options.pop("label")
        candidate.read_history(History(**options))
        if label is not None and not (step is transformer and label == offer.target):
            candidate.others.append(label)
    return candidate


def _of_features(features: Any, offer: Offer) -> Candidate:
    candidate, plain = Candidate(), []
    for feature in (
        [] if features is None else [features] if isinstance(features, str) else features
    ):
        if isinstance(feature, str) and "(" not in feature:
            raise ValueError(
                f"{quoted(feature)} is not a feature; write one such as "
                f"target({printable(quote(feature))}), or list it in columns"
            )
        if is_transformer(feature):
            raise TypeError('a set is one transformer; name each, as in {"a": one, "b": other}')
        try:
            candidate.read([feature])
            plain.append(feature)
        except ValueError as error:
            if "point-in-time" not in str(error):
                raise
            if offer.time is None:
                raise ValueError(
                    f"{printable(feature)} needs a split by time; name the time column"
                ) from None
            candidate.read_history(History([feature], offer.time))
            candidate.windowed.append(feature)
    if not candidate.columns:
        raise ValueError("a set has no features; the baseline with none is always scored")
    candidate.transformer = Encoder(plain, random_state=offer.seed) if plain else None
    return candidate


def _candidate(given: Any, offer: Offer) -> Candidate:
    if not is_auto(given):
        return (
            _of_transformer(given, offer) if is_transformer(given) else _of_features(given, offer)
        )
    encoder = given if isinstance(given, Encoder) else Encoder("auto", random_state=offer.seed)
    columns = list(encoder.columns or offer.usual)
    return Candidate(
        clone(encoder).set_params(columns=columns),
        columns=columns,
        others=[encoder.groups] if encoder.groups else [],
        terms=list(map(quote, columns)),
        wants=Wants(usual=not encoder.columns),
    )


def named_sets(sets: Any) -> Mapping[Any, Any]:
    if isinstance(sets, Mapping):
        return sets
    if is_auto(sets):
        return {"auto": sets}
    is_other = is_transformer(sets) and not isinstance(sets, Encoder)
    return {type(sets).__name__ if is_other else "features": sets}


def candidates_of(named: Mapping[Any, Any], offer: Offer) -> dict[str, Candidate]:
    if not named or BASELINE in named:
        raise ValueError(f'give at least one set of features, and name none "{BASELINE}"')
    tried = {str(name): _candidate(given, offer) for name, given in named.items()}
    return {BASELINE: Candidate()} | tried

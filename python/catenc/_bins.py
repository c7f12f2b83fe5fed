"""Having the core turn each count of bins into edges."""

from typing import Any

from catenc import _core
from catenc._batches import Role, batches
from catenc._language import features_text, options_text
from catenc._reports import Report, records
from catenc._sources import Table


class BinSurvey:
    def __init__(self, handle: _core.Handle, inputs: Report) -> None:
        uses = [use for use in records(inputs) if use["column"] is not None]
        binned = (use for use in uses if use["role"] in ("key", "unit") and use["read_as"] != "key")
        self.handle = handle
        self.inputs: list[str] = [use["column"] for use in uses]
        self.binned: list[str] = list(dict.fromkeys(use["column"] for use in binned))

    def add(self, table: Table, weights: Any) -> None:
        for batch in batches(table, self.binned, {Role.sample_weight: weights}):
            _core.survey_add(self.handle, batch.handle)

    def features(self) -> str:
        text: str = records(_core.survey_choose(self.handle))[0]["features"]
        return text


def bin_survey(features: Any, keys: str = "canonical") -> BinSurvey | None:
    """None where no feature has a count of bins."""
    parts = _core.survey_create_bins(features_text(features), options_text({"keys": keys}))
    return BinSurvey(*parts) if parts else None


def with_any_edges(features: Any) -> Any:
    """Features that a tally takes, so as to be asked what they read."""
    survey = bin_survey(features)
    return survey.features() if survey else features

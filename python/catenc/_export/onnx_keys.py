"""From an ONNX input of text, integers or floats to the ids of a vocabulary."""

import contextlib
import re
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper

from catenc import _core
from catenc._export.lookups import Cross, Lookups, Step, Term
from catenc._export.onnx_graph import Graph
from catenc._text import quoted

FUNCTIONS = {"bin"}
TEXT_OPSET = 20  # the first that can split text and match a pattern

_BLANKS = " \t\n\v\f\r"
_ZERO_FRACTION = r"-?(0|[1-9][0-9]*)\.0+"
_NEEDS_RULE = f"[{_BLANKS}].*|.*[{_BLANKS}]|{_ZERO_FRACTION}"
_NUMBER = r"(?i:[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan))"
# Text splits only from the left. So a last blank is cut off together with this mark after it,
# which is made of code points that Unicode keeps out of text.
_END = "\ufdd0\ufdef"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class Input(NamedTuple):
    value: str
    type: int  # STRING, INT64, FLOAT or DOUBLE


def _piece(graph: Graph, text: str, delimiter: str, place: int) -> str:
    pieces = graph.add("StringSplit", text, delimiter=delimiter, maxsplit=1)
    return graph.add("Gather", pieces, np.int64(place), axis=2)


def _round_of_rule(graph: Graph, text: str) -> str:
    """Takes each kind of blank once from each end, and then the zeros from 7.00."""
    end = graph.text(_END)
    text = graph.add("StringConcat", text, end)
    for blank in (" " * 8, *_BLANKS):
        rest = _piece(graph, text, blank, -1)
        text = graph.add("Where", graph.matches(text, f"{blank}.*"), rest, text)
        start = graph.add("StringConcat", _piece(graph, text, blank + _END, 0), end)
        text = graph.add("Where", graph.matches(text, f".*{blank}{_END}"), start, text)
    is_whole = graph.matches(text, _ZERO_FRACTION + _END)
    return graph.add("Where", is_whole, _piece(graph, text, ".", 0), _piece(graph, text, _END, 0))


def apply_key_rule(graph: Graph, texts: list[str]) -> list[str]:
    """One loop serves all the columns. It runs while a row needs it, so for tidy rows never."""
    body = graph.inner()
    turn, goes_on, before = body.new_name(), body.new_name(), body.new_name()
    after = _round_of_rule(body, before)
    again = body.any(body.matches(after, _NEEDS_RULE))
    kinds = {turn: TensorProto.INT64, goes_on: TensorProto.BOOL, again: TensorProto.BOOL}
    about = [
        helper.make_tensor_value_info(name, kinds[name], [])
        if name in kinds
        else helper.make_tensor_value_info(name, TensorProto.STRING, [None, len(texts)])
        for name in (turn, goes_on, before, again, after)
    ]
    loop = helper.make_graph(body.nodes, body.new_name(), about[:3], about[3:])
    joined = graph.add("Concat", *texts, axis=1)
    starts = graph.any(graph.matches(joined, _NEEDS_RULE))
    keys = graph.add("Loop", np.int64(2**62), starts, joined, body=loop)
    return [graph.add("Gather", keys, np.array([place]), axis=1) for place in range(len(texts))]


def _floats_of(ids: dict[str, int], kind: type[np.floating]) -> dict[float, int]:
    """The floats of that width whose key, as the core spells it, is listed."""
    found = {}
    for text in ids:
        with contextlib.suppress(ValueError), np.errstate(over="ignore"):
            number = kind(text)
            key = _core.format_key("f" if kind is np.float32 else "g", number.tobytes())
            if key in ids:
                found[float(number) + 0.0] = ids[key]
    return found


def _find(graph: Graph, given: Input, ids: dict[str, int], unseen: int, missing: int) -> str:
    if given.type == TensorProto.STRING:
        return graph.look_up(given.value, list(ids), list(ids.values()), unseen, are_texts=True)
    if given.type == TensorProto.INT64:
        whole = {int(text): id_ for text, id_ in ids.items() if _INTEGER.fullmatch(text)}
        keys = [key for key in whole if -(2**63) <= key < 2**63]
        return graph.look_up(
            given.value, keys, [whole[key] for key in keys], unseen, are_texts=False
        )
    listed = _floats_of(ids, np.float32 if given.type == TensorProto.FLOAT else np.float64)
    numbers = sorted(listed)
    number = graph.cast(given.value, TensorProto.DOUBLE)
    place = graph.count_below(np.array(numbers, np.float64), number)
    is_listed = graph.add("Equal", graph.add("Gather", np.array([*numbers, np.nan]), place), number)
    found = graph.add("Gather", np.array([*map(listed.get, numbers), unseen], np.int64), place)
    otherwise = graph.add("Where", graph.add("IsNaN", number), np.int64(missing), np.int64(unseen))
    return graph.add("Where", is_listed, found, otherwise)


class Keys:
    """`raw` has each column as it is given, and `ruled` has text after the key rule."""

    def __init__(
        self, graph: Graph, model: Lookups, raw: dict[str, Input], has_text_operators: bool
    ) -> None:
        self._graph, self._model, self._raw = graph, model, raw
        self._has_text_operators = has_text_operators
        terms = [own for own in model.vocabularies if isinstance(own, Term)]
        columns = dict.fromkeys(own.column for own in terms if own.steps or not model.is_exact)
        self.texts = [name for name in columns if raw[name].type == TensorProto.STRING]
        self._ruled = dict(raw)
        if self.texts and has_text_operators:
            keys = apply_key_rule(graph, [raw[name].value for name in self.texts])
            for name, key in zip(self.texts, keys, strict=True):
                self._ruled[name] = Input(key, TensorProto.STRING)

    def _keyed(self, column: str) -> Input:
        return (self._raw if self._model.is_exact else self._ruled)[column]

    def _number(self, column: str) -> tuple[str, str]:
        """The column as doubles, with NaN for a gap; and where it is text that is no number."""
        graph, given = self._graph, self._ruled[column]
        gaps = dict.fromkeys(self._model.missing_texts, 1)
        is_gap = graph.cast(_find(graph, self._keyed(column), gaps, 0, 1), TensorProto.BOOL)
        value, is_bad = given.value, ""
        if given.type == TensorProto.STRING:
            is_blank = graph.cast(_find(graph, given, {"": 1}, 0, 1), TensorProto.BOOL)
            is_gap = graph.add("Or", is_gap, is_blank)
            if self._has_text_operators:  # a cast may read "1,5" as 1
                is_bad = graph.add("Not", graph.add("Or", is_gap, graph.matches(value, _NUMBER)))
                value = graph.add("Where", is_bad, graph.text("0"), value)
            value = graph.add("Where", is_gap, graph.text("0"), value)
        number = graph.cast(value, TensorProto.DOUBLE)
        return graph.add("Where", is_gap, np.float64(np.nan), number), is_bad

    def _bin(self, step: Step, number: str, is_float32: bool) -> str:
        graph = self._graph
        if is_float32:
            return graph.count_below(step.float_limits, number)
        below = graph.count_below(step.numbers, number)
        twin = graph.add("Gather", np.array([np.nan, *step.twins]), below)
        return graph.add("Sub", below, graph.count(graph.add("Equal", twin, number)))

    def of_term(self, term: Term) -> str:
        graph = self._graph
        if not term.steps:
            return _find(graph, self._keyed(term.column), term.ids, term.size, term.missing_id)
        number, is_bad = self._number(term.column)
        is_missing = graph.add("IsNaN", number)
        is_float32 = self._raw[term.column].type == TensorProto.FLOAT
        for step in term.steps:
            code = self._bin(step, number, is_float32)
            number, is_float32 = graph.cast(code, TensorProto.DOUBLE), False
        ids = _find(graph, Input(code, TensorProto.INT64), term.ids, term.size, term.missing_id)
        ids = graph.add("Where", is_missing, np.int64(term.missing_id), ids)
        complaint = f"catenc: bin cannot read a value in column {quoted(term.column)}"
        return graph.stop_where(is_bad, complaint, ids) if is_bad else ids

    def of_cross(self, cross: Cross, part_ids: list[str], is_missing: str) -> str:
        """A part at a time: each known start of a tuple gets a number below 2^31, as each id is.

        So a start and the next id always fit one int64. A start that no tuple has is -1, which
        makes every later pair negative, and so unknown too.
        """
        graph, ids, starts = self._graph, part_ids[0], cross.tuples[:, 0]
        for place, part in enumerate(cross.parts[1:], 1):
            base = np.int64(part.size + 2)
            pairs, starts = np.unique(starts * base + cross.tuples[:, place], return_inverse=True)
            is_last = place == len(cross.parts) - 1
            numbers = np.argsort(starts) if is_last else np.arange(len(pairs))
            pair = graph.add("Add", graph.add("Mul", ids, base), part_ids[place])
            ids = graph.look_up(pair, pairs.tolist(), numbers.tolist(), -1, are_texts=False)
        unseen = graph.add("Add", graph.count(is_missing), np.int64(cross.size))
        return graph.add("Where", graph.add("Less", ids, np.int64(0)), unseen, ids)

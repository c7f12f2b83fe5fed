"""Features for each payment in a log of JSON lines, with an exact restart.

    python fraud_service.py log.jsonl payments.history

A line is a payment, or a chargeback that names one. Killed at any point and run again, the service
carries on from its last save. It prints the lines since that save again, with the same values.
"""

import json
import sys
from pathlib import Path
from typing import Any

import catenc

FEATURES = [
    "count(card, window=[1h, 24h])",
    "sum(card, of=amount, window=24h)",
    "since(card, window=30d)",
    "target(shop, window=30d)",
]
SAVE_EVERY = 1000  # lines


def new_history() -> catenc.History:
    """In production, start from the saved history that replayed the training rows."""
    return catenc.History(
        FEATURES, time="ts", id="txn", lateness="2h", max_jump="7d", ties="arrival", unlabelled=0
    )


def answer(history: catenc.History, message: dict[str, Any]) -> dict[str, Any]:
    try:
        if "chargeback" in message:
            history.record_labels(message["chargeback"], 1, label_time=message["ts"])
            return {"labelled": message["chargeback"]}
        return dict(zip(history.outputs, history.serve(message), strict=True))
    except catenc.TooLateError:
        return {"refused": "late"}
    except catenc.TooFarAheadError:
        return {"refused": "bad clock"}


def main(log: Path, state: Path) -> None:
    history = catenc.load(state) if state.exists() else new_history()
    position = history.position or 0
    with log.open("rb") as lines:
        lines.seek(position)
        for count, line in enumerate(lines, 1):
            if not line.endswith(b"\n"):  # still being written
                break
            try:
                reply = answer(history, json.loads(line))
            except (KeyError, TypeError, ValueError) as error:
                reply = {"refused": str(error)}
            print(json.dumps({"position": position} | reply), flush=True)
            position += len(line)
            if count % SAVE_EVERY == 0:
                history.save(state, position=position)
    history.save(state, position=position)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

"""Where the program hands over a run that has a Parquet table, to start it again with pyarrow."""

import gc
import os
import signal
import sys

from catenc import _commands

_OLDEST_PYARROW = 21  # earlier ones give Parquet's UUIDs as bare bytes, which make other keys


def main() -> int:
    # The commands remove their own unfinished files on each signal that has no handler yet.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # the imports make no garbage, and to search it out would slow them
    try:
        import pyarrow

        if int(pyarrow.__version__.partition(".")[0]) < _OLDEST_PYARROW:
            raise ImportError(f"this is pyarrow {pyarrow.__version__}")
        from catenc._parquet import library
    except ImportError as error:
        print(
            f"catenc: error: Parquet needs pyarrow {_OLDEST_PYARROW} or later ({error}); "
            f'run: {sys.executable} -m pip install "catenc[parquet]"',
            file=sys.stderr,
        )
        return 2
    gc.freeze()
    gc.enable()
    status = _commands.run([os.fsencode(word) for word in sys.argv], library)
    os._exit(status)  # every output is closed, so there is no need to take the modules apart

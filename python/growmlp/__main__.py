"""The growmlp command, in a wheel that holds it."""

import os
import signal
import sys


def main() -> int:
    try:
        from ._command import run
    except ModuleNotFoundError:
        sys.exit(
            "growmlp: `pip install .` leaves out the command. The wheel of `make wheel` has it."
        )
    # Python ignores it, and a command should end quietly when its reader does.
    if sys.platform != "win32":
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return run([os.fsencode(word) for word in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

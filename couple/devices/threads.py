"""How torch's threads wait for each other. It imports no torch."""

import os
from contextlib import AbstractContextManager

from couple.environment import default_variables

# Some tens of microseconds. GNU OpenMP's own 300,000 are several milliseconds.
_SPINS = "1000"


def waiting_briefly() -> AbstractContextManager[None]:
    """Has a thread that waits go to sleep soon, unless the user has chosen how it waits.

    Beside a busy process, a spinning thread keeps the one that it waits for from a core, at every operation.
    No result depends on this. OpenMP reads the variable once, when torch is imported.
    """
    return default_variables({} if "OMP_WAIT_POLICY" in os.environ else {"GOMP_SPINCOUNT": _SPINS})

"""Refusing beforehand a job that cannot fit in memory."""

from eigenlens.errors import InputError

ALWAYS_FITS = 2**28


def require_memory(
    needed: float, job: str, remedy: str = "Ask for fewer components, or analyse fewer columns."
) -> None:
    if needed <= ALWAYS_FITS:
        return
    import psutil

    available = psutil.virtual_memory().available
    if needed > available:
        raise InputError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, "
            f"but {available / 1e9:,.1f} GB is free. {remedy}"
        )

"""What every result can do: say what it found."""

from abc import ABC, abstractmethod

from eigenlens.present import terminal
from eigenlens.present.document import Section


class Result(ABC):
    """A result with sections of its own in summaries, reports and exports."""

    @abstractmethod
    def _sections(self) -> list[Section]: ...

    def summary(self) -> str:
        """What was done and what was found, as plain text."""
        return terminal.render(self._sections())

    def __repr__(self) -> str:
        return self.summary()

"""The point from which a source may list only its changes."""

from datetime import UTC, datetime

from msgspec import UNSET

from asynccrawl.net.secrets import redact
from asynccrawl.store.sources import SourceState


class Checkpoints:
    """A generation's checkpoint is noted as it begins, and counts only once it has finished."""

    def __init__(self, state: SourceState, coverage: str, *, anew: bool) -> None:
        """Changes say nothing of what other settings would have covered, so each `coverage` begins anew."""
        self._state = state
        if anew or state.coverage != coverage:
            state.checkpoint = None
        state.coverage, self.last = coverage, state.checkpoint
        if state.next_checkpoint is UNSET:  # a source that issues its own would not understand a time
            started = datetime.now(UTC).isoformat(timespec="seconds")
            state.next_checkpoint = self.last if state.issues_checkpoints else started

    def issued(self, checkpoint: str) -> None:
        self._state.issues_checkpoints = True
        self._state.next_checkpoint = checkpoint if redact(checkpoint) == checkpoint else None

    def hold(self) -> None:
        """This generation has missed something that no failed node stands for: the next must cover the same ground."""
        self._state.checkpoint_held = True

    def advance(self) -> None:
        state = self._state
        if not state.checkpoint_held:
            state.checkpoint = state.next_checkpoint or None
        state.next_checkpoint, state.checkpoint_held = UNSET, False

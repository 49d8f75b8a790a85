"""One case on every contender."""

from dataclasses import dataclass

from .case import Case, Json
from .harness import Harness, HarnessError
from .peers import Peers

ESSENTIAL = ("inloop", "ort_bound", "ort_plain")
OWN = (*ESSENTIAL, "inloop_call", "inloop_ort")


@dataclass(frozen=True)
class Comparison:
    harness: Harness
    seconds: float
    contenders: tuple[str, ...]
    peers: Peers | None = None
    evict: bool = False

    def run(self, case: Case) -> Json:
        """A peer that fails or is wrong is left out, with the reason. For any other contender that is an error."""
        plugins, errors = self.peers.plugins(case) if self.peers else ({}, {})
        settings: Json = {"seconds": self.seconds, "evict": self.evict, "percentiles": set(OWN) <= set(self.contenders)}
        own = dict.fromkeys(self.contenders, "")
        try:
            result: Json = self.harness.measure("compare", case, contenders=own | plugins, **settings)
        except HarnessError as error:
            if not plugins:
                raise
            errors |= dict.fromkeys(plugins, str(error))
            result = self.harness.measure("compare", case, contenders=own, **settings)
        errors |= result.get("errors", {})
        for name, outcome in list(result.get("contenders", {}).items()):
            # Near-ties in TopK make the odd event of a graph network differ.
            # Fast precision is not held to the tolerance, and has a figure for its error.
            if name != "inloop_fast" and outcome["wrong_events"] > (case.family == "structured"):
                errors[name] = f"{outcome['wrong_events']} of {case.events} events are wrong"
                del result["contenders"][name]
        for name in sorted(own.keys() & errors.keys()):
            raise HarnessError(f"{name} on {case.name}: {errors[name]}")
        return {"name": case.name, "family": case.family, **result, "errors": errors}

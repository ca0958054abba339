"""The cost model of a recording, scaled to its bill, so that the recorded run has one figure on every screen."""

from turnscope.analysis.cost import Billed, CostModel
from turnscope.model.timeline import Timeline
from turnscope.simulation.setup import Setup


def cost_model(recorded: Timeline, setup: Setup) -> CostModel:
    name = f"billed input of {int(recorded.sizes.sum())} at {setup.prices}"
    billed = recorded.log.derived(name, lambda: _billed(recorded, setup.prices), keep=True)
    return CostModel(recorded, setup.prices, breakpoints=setup.cache_breakpoints, billed=billed)


def _billed(recorded: Timeline, prices: str) -> Billed:
    # These are slow to import, and the index usually has the answer.
    from turnscope.analysis.bill.requests import CALL, SUMMARY
    from turnscope.analysis.bill.spending import own_requests

    requests = own_requests(recorded, prices)
    return Billed(
        calls=sum(sum(request.input_charges(priced=True)) for request in requests if request.purpose == CALL),
        summaries=sum(request.amount(priced=True) for request in requests if request.purpose == SUMMARY),
    )

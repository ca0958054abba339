"""The budget chart of a document, in its panel."""

from PySide6.QtWidgets import QWidget

from turnscope.text import short_number
from turnscope_viewer.document.document import Document
from turnscope_viewer.document.visible import while_visible
from turnscope_viewer.panes.lifeline import LifelineStrip
from turnscope_viewer.widgets.budget import BudgetChart, Legend, pressure_words, unit_of
from turnscope_viewer.widgets.chart import round_number
from turnscope_viewer.widgets.controls import LinkButton, Pill
from turnscope_viewer.widgets.panel import Panel

_BASES = {"reported": "as reported", "counted": "counted", "estimated": "estimated"}


class BudgetPanel(Panel):
    """The recorded run, stacked, under the chosen strategy's curve. `compact` leaves out the legend and labels."""

    def __init__(self, document: Document, *, compact: bool = False) -> None:
        self.chart = BudgetChart(document.axis, labels=not compact)
        super().__init__("Budget", content=self.chart)
        self._document = document
        self.pressure = Pill()
        self.simulated = Pill()
        self.legend = Legend()
        self._show_all = LinkButton("Show all calls", document.axis.reset)
        for widget in (self._show_all, self.simulated, self.pressure):
            self.add_header(widget, left=True)
        self.add_header(self.legend)
        self.header.setStretchFactor(self.legend, 1000)  # It gets only the room that the figures leave.
        self.legend.setVisible(not compact)
        self.body.setSpacing(0)
        self.add_strip(LifelineStrip(document))
        while_visible(self, self._show_timelines, document.timeline_changed)
        while_visible(self, self._show_call, document.timeline_changed, document.moved, document.axis.range_changed)

    def add_strip(self, strip: QWidget) -> None:
        """A `CallChart` on `document.axis` lines up with the chart above it."""
        self.body.addWidget(strip)

    def _show_timelines(self) -> None:
        recorded = self._document.recorded
        timeline = self._document.timeline
        overlay = timeline if timeline.simulated else None
        self.chart.set_timelines(recorded, overlay)
        self.legend.set_timelines(recorded, overlay)
        self.set_hint(
            "" if recorded.calls else "This recording holds no call to a model, so there is no budget to draw."
        )

    def _show_call(self) -> None:
        document = self._document
        recorded = document.recorded
        timeline = document.timeline
        call = document.cursor.call
        limit = int(recorded.limits[min(call, recorded.calls) - 1]) if recorded.calls else 0
        size = short_number(recorded.sizes[call - 1]) + (f" of {round_number(limit)}" if limit else "")
        self.subtitle.setText(f"{size} {unit_of(recorded)}, {_BASES[recorded.basis(call)]}")
        pressure = recorded.pressure(call)
        self.pressure.set(pressure_words(pressure) if pressure else "", pressure or "muted")
        self.simulated.set(
            f"{short_number(timeline.sizes[call - 1])} simulated" if timeline.simulated else "", "accent"
        )
        self._show_all.setVisible(document.axis.zoomed)

"""How the person has decided, week by week, and what would save them questions."""

from functools import partial

from PySide6.QtCore import QDate, QLocale
from PySide6.QtWidgets import QWidget

from agent.oversight.drills import CAUGHT, MISSED
from agent.oversight.insights import BANDS, InsightFinder, Insights, Suggestion
from agent.policy.confidence import THRESHOLD
from desktop_app.widgets.bar_chart import BarChart, Series
from desktop_app.widgets.basic import Banner, button, card, clear, column, heading, scrolling
from desktop_app.widgets.navigation import Navigation
from desktop_app.widgets.options import Options
from desktop_app.widgets.watcher import Watcher

_TITLES = (
    "Your decisions",
    "Time to a yes",
    "Questions to you",
    "Drills",
    "How sure Sayso was, and whether it was right",
)


class InsightsPage(QWidget):
    def __init__(
        self, insights: InsightFinder, navigation: Navigation, options: Options, watcher: Watcher
    ) -> None:
        super().__init__()
        self._navigation = navigation
        self._options = options
        self.charts = [BarChart(title) for title in _TITLES]
        self._suggested: list[str] = []
        self._suggestions = column(spacing=4)
        charts = column()
        for chart in self.charts:
            inside = column(heading(chart.accessibleName(), 1.0), chart)
            inside.setStretch(1, 1)
            framed = card(inside)
            charts.addWidget(framed)
        content, error = QWidget(), Banner()
        column(self._suggestions, charts, None, on=content)
        column(error, scrolling(content, "Insights"), on=self)
        watcher.watch(self, {"queue", "activity", "settings"}, insights.gather, self._show, error.error)

    def _show(self, insights: Insights) -> None:
        weeks = insights.weeks
        days = [
            QLocale().toString(QDate(w.monday.year, w.monday.month, w.monday.day), "d MMM") for w in weeks
        ]

        def counted(name: str, colour: str, event: str = "") -> Series:
            return Series(name, colour, [week.counts[event or name] for week in weeks])

        decisions, times, questions, drills, confidence = self.charts
        decisions.plot(
            days, counted("approved", "accent"), counted("edited", "muted"), counted("denied", "alert")
        )
        times.plot(days, Series("seconds, median", "accent", [week.review_seconds for week in weeks]))
        questions.plot(days, counted("asked", "accent"))
        drills.plot(days, counted("caught", "accent", CAUGHT), counted("missed", "alert", MISSED))
        right, wrong = zip(*insights.right_and_wrong, strict=True)
        bands = [f"from {band:.0%}" for band in BANDS]
        confidence.plot(bands, Series("right", "accent", right), Series("corrected", "alert", wrong))
        for chart in self.charts[1:]:
            chart.parentWidget().setVisible(chart.has_figures)  # type: ignore[union-attr]
        if self._suggested != [suggestion.text for suggestion in insights.suggestions]:
            self._suggested = [suggestion.text for suggestion in insights.suggestions]
            clear(self._suggestions)
            for suggestion in insights.suggestions:
                take = button("Make the rule…" if suggestion.rule else "Yes", partial(self._take, suggestion))
                self._suggestions.addWidget(Banner(suggestion.text, "info", take))

    def _take(self, suggestion: Suggestion) -> None:
        if suggestion.rule:
            self._navigation.edit_rule(self, suggestion.rule)
        elif suggestion.threshold is not None:
            self._options.store(self, THRESHOLD, suggestion.threshold)

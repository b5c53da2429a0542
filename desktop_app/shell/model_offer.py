"""Offers the taught model to somebody who has another only because it was there first."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from agent.llm.models import Models, Offer
from connectors.models.catalogue import gigabytes
from desktop_app.widgets import theme
from desktop_app.widgets.basic import Banner, button, clear, column
from desktop_app.widgets.tasks import in_background
from desktop_app.widgets.watcher import Watcher


class ModelOffer(QWidget):
    def __init__(self, models: Models, switch_to: Callable[[str], object], watcher: Watcher) -> None:
        super().__init__()
        self._models, self._switch_to = models, switch_to
        self._drawn: Offer | None = None
        self._rows = column(on=self)
        watcher.watch(self, {"status"}, models.offer, self._show)

    def _show(self, offer: Offer | None) -> None:
        """One that has been answered stays away, also while its download runs."""
        if offer == self._drawn:
            return
        self._drawn = offer
        self._clear()
        if not offer:
            return
        new, old = offer

        def switch() -> None:
            self._clear()
            self._switch_to(new.id)

        def keep() -> None:
            self._clear()
            in_background(self, self._models.keep)

        cost = (
            "is already downloaded" if new.is_here() else f"is a download of {gigabytes(new.download_size)}"
        )
        text = (
            f"Sayso still uses {old.name}. Only {new.name} has been taught to word your replies "
            f"and follow your requests. It {cost}."
        )
        choices = button(f"Keep {old.name}", keep), button(f"Switch to {new.name}", switch, primary=True)
        self._rows.setContentsMargins(0, theme.GAP, 0, 0)
        self._rows.addWidget(Banner(text, "info", *choices))

    def _clear(self) -> None:
        clear(self._rows)
        self._rows.setContentsMargins(0, 0, 0, 0)

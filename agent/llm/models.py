"""Which language model is in use, and whose call it takes next."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from agent.store.settings import Option, Settings
from connectors.child import ChildFailed
from connectors.errors import Blocked, Cancelled, SaysoError, Unavailable
from connectors.models import trial
from connectors.models.base import Completion, LanguageModel, Turn
from connectors.models.call_queue import CallQueue
from connectors.models.catalogue import Listed, listed_models
from connectors.models.endpoint import Endpoint, base_url, destination
from connectors.models.fetch import Damaged, HubRefused, cannot_save, fetch
from connectors.models.hosted import HostedModel
from connectors.models.local import LocalModel
from connectors.models.requirements import check_computer
from connectors.progress import Progress
from connectors.secrets import Secrets

log = logging.getLogger(__name__)

_CHOICE: Option[dict[str, Any]] = Option("model.choice", {})
_MOST_CRASHES_IN_A_ROW = 3


class ModelMissing(Blocked):
    """No model is ready. `Models.ensure` gets one."""


class _Unusable(SaysoError):
    """This model cannot be had, or does not work here. Another may."""


class Choice(NamedTuple):
    kind: Literal["listed", "file", "endpoint"] = "listed"
    source: str = ""  # a listed model's id (none: the best), a file's path or an endpoint's address
    model_name: str = ""
    consent: bool = False
    has_key: bool = False
    languages: Sequence[str] = ()


class Offer(NamedTuple):
    better: Listed
    in_use: Listed


class Models:
    def __init__(
        self, settings: Settings, secrets: Secrets, reason_to_wait: Callable[[], str | None] = lambda: None
    ) -> None:
        self._reason_to_wait = reason_to_wait
        self.notices: list[str] = []
        self._settings = settings
        self._secrets = secrets
        self._call_queue = CallQueue()
        self._open: tuple[Choice, HostedModel] | None = None  # changed only inside the call_queue
        self._warming = threading.Event()
        self._crashes = 0

    def ready(self) -> bool:
        return self.in_use() is not None

    def in_use(self) -> Choice | None:
        choice = self._stored()
        if choice.kind == "endpoint":
            return choice
        if choice.kind == "file":
            languages = trial.passed(Path(choice.source))
            return choice._replace(languages=languages) if languages else None
        usable = (model for model in _in_order(choice.source) if _working(model))
        return next((Choice("listed", model.id, languages=model.languages) for model in usable), None)

    def describe(self) -> str:
        choice = self.in_use()
        if not choice:
            return "No model is ready yet"
        if choice.kind == "endpoint":
            if elsewhere := destination(choice.source, choice.model_name):
                return f"{choice.model_name}, which sends your mail to {elsewhere}"
            return f"{choice.model_name} at {urlsplit(choice.source).netloc}, on this computer"
        name = Path(choice.source).name if choice.kind == "file" else _listed(choice.source).name
        return f"{name}, on this computer"

    def offer(self) -> Offer | None:
        """The best model, where another is in use that nobody chose, as after an upgrade."""
        best, choice = listed_models()[0], self.in_use()
        # A notice says why the best could not be had just now.
        if not choice or self._stored().source or self.notices or choice.source == best.id:
            return None
        return Offer(best, _listed(choice.source)) if best.fits_memory() else None

    def keep(self) -> None:
        """Makes the model in use the person's choice."""
        self._store(self._require())

    def ensure(self, progress: Progress) -> None:
        """Blocks until a model is ready. One that is already here goes before any download."""
        if self.ready():
            return None
        choice = self._stored()
        if choice.kind == "file":
            self._try_file(Path(choice.source), None, progress)
            return None
        self.notices = []
        for model in sorted(_in_order(choice.source), key=lambda model: not model.is_here()):
            if model.id == choice.source or model.is_here() or (model.fits_memory() and not model.retired):
                try:
                    return self._get_listed(model, progress)
                except _Unusable as failure:
                    self._notice(failure.headline, progress)
        raise ModelMissing(" ".join(self.notices), "Choose a model file or a model server in Settings.")

    def get(self, urgent: bool = False) -> LanguageModel:
        """An urgent model is for somebody who is watching: it goes first, and only it streams its text."""
        return _Shared(self, urgent, may_wait=not urgent)

    def warm(self, turns: Sequence[Turn], adapter: str = "wording") -> None:
        """Returns at once. A later prompt that begins with these turns starts sooner."""
        self._warming.set()
        self._warming = superseded = threading.Event()
        prompt = [*turns] if turns and turns[-1].role == "user" else [*turns, Turn("user", "")]

        def read() -> None:
            # Whatever is wrong will be reported by the real call.
            with suppress(SaysoError):
                if self._require().kind != "endpoint":
                    _Shared(self, False, may_wait=False).complete(
                        prompt, max_tokens=1, adapter=adapter, cancel=superseded
                    )

        threading.Thread(target=read, name="warm model", daemon=True).start()

    def choose_listed(self, id: str, progress: Progress) -> None:
        model = _listed(id)
        try:
            self._get_listed(model, progress)
        except _Unusable:
            # It may have been damaged on disk, and choosing it again should then get a fresh copy.
            for form in model.with_stand_ins():
                with suppress(OSError):
                    form.path.unlink()
            raise
        self._store(Choice("listed", id))

    def choose_file(self, path: Path, progress: Progress) -> None:
        path = Path(path).absolute()
        known = next((model for model in listed_models() if model.path == path), None)
        self._try_file(path, known, progress)
        self._store(Choice("file", str(path)))

    def choose_endpoint(
        self, url: str, model_name: str, api_key: str, consent: bool, progress: Progress
    ) -> None:
        url, model_name, api_key = base_url(url), model_name.strip(), api_key.strip()
        if not model_name:
            raise SaysoError("The model's name is missing.", "Enter it as the server lists it.")
        if not (api_key.isascii() and api_key.isprintable()):
            raise SaysoError("The API key has characters that no key has.", "Copy and paste it again.")
        endpoint = Endpoint(url, model_name, lambda: api_key, consent=consent)
        languages = self._try(endpoint, model_name, None, progress)
        if api_key:
            self._secrets.set(_key_name(url), api_key)
        self._store(Choice("endpoint", url, model_name, consent, bool(api_key), languages))

    def close(self) -> None:
        self._call_queue.close()
        self._unload()

    def _stored(self) -> Choice:
        return Choice(**self._settings.get(_CHOICE))

    def _store(self, choice: Choice) -> None:
        before = self._stored()
        self._settings.set(_CHOICE, choice._asdict())
        self.notices = []
        if before.has_key and not (choice.has_key and choice.source == before.source):
            with suppress(Unavailable):
                self._secrets.delete(_key_name(before.source))

    def _require(self) -> Choice:
        if choice := self.in_use():
            return choice
        raise ModelMissing("The language model is not ready yet.", "See Model in Settings.")

    def _notice(self, text: str, progress: Progress) -> None:
        log.warning("%s", text)
        self.notices = [*self.notices, text]
        progress.update(text)

    def _get_listed(self, model: Listed, progress: Progress) -> None:
        """The published file, or else once its stand-in. What is here already goes first."""
        *firsts, last = sorted(model.with_stand_ins(), key=lambda form: not form.path.exists())
        for form in firsts:
            try:
                return self._fetch_and_try(form, progress)
            except (_Unusable, Damaged) as failure:
                log.warning("%s: %s", form.id, failure.headline)
                if not form.stands_in_for:
                    form.path.unlink(missing_ok=True)
        return self._fetch_and_try(last, progress)

    def _fetch_and_try(self, model: Listed, progress: Progress) -> None:
        if model.is_cut_short():
            self._notice(f"The file of {model.name} was cut short and had to be fetched again.", progress)
            model.path.unlink(missing_ok=True)
        check_computer()
        try:
            path = fetch(model, progress)
        except HubRefused as refusal:
            raise _Unusable(f"{model.name} is not available. {refusal.headline}") from refusal
        try:
            self._try_file(path, model, progress)
        except (Cancelled, Unavailable):
            raise
        except SaysoError as failure:
            headline = f"{model.name} does not work on this computer. {failure.headline}"
            raise _Unusable(headline, failure.advice) from failure

    def _try_file(self, path: Path, listed: Listed | None, progress: Progress) -> None:
        if trial.passed(path):
            return
        name, languages = (listed.name, listed.languages) if listed else (path.name, None)
        languages = self._try(
            LocalModel(path, adapters=listed.adapters if listed else ()), name, languages, progress
        )
        try:
            trial.remember_pass(path, languages)
        except OSError as error:
            raise cannot_save(error) from error

    def _try(
        self, model: HostedModel, name: str, languages: list[str] | None, progress: Progress
    ) -> list[str]:
        def examine(stop: threading.Event) -> list[str]:
            self._unload()  # two models may not fit into memory together
            try:
                trial.examine(model, stop)
                return languages or trial.languages_of(model, stop)
            finally:
                model.close()

        progress.update(f"Trying {name}")
        return self._call_queue.run(examine, urgent=False, cancel=progress.cancel)

    def _unload(self) -> None:
        if opened := self._open:
            opened[1].close()

    def _current(self) -> HostedModel:
        """Looked up for each call, since the choice may change here or in another process."""
        choice = self._require()
        if not self._open or self._open[0] != choice:
            self._unload()
            self._open = choice, self._model_for(choice)
        return self._open[1]

    def _complete(
        self, turns: Sequence[Turn], on_text: Callable[[str], None] | None, **options: Any
    ) -> Completion:
        """A model process that has died is started again, and the call redone."""
        shown: list[str] = []

        def show(piece: str) -> None:
            shown.append(piece)
            if on_text:
                on_text(piece)

        while True:
            try:
                completion = self._current().complete(turns, on_text=show, **options)
            except ChildFailed as error:
                self._crashes = (self._crashes + 1) % _MOST_CRASHES_IN_A_ROW
                if not self._crashes:
                    raise SaysoError(
                        "The language model keeps stopping. The computer may be short of memory.",
                        "Close other programs or choose another model in Settings, then ask again.",
                    ) from error
                if on_text and shown:
                    raise Unavailable(error.headline, error.advice) from error
            else:
                self._crashes = 0
                return completion

    def _model_for(self, choice: Choice) -> HostedModel:
        if choice.kind == "endpoint":
            return Endpoint(
                choice.source, choice.model_name, lambda: self._key(choice), consent=choice.consent
            )
        if choice.kind == "file":
            return LocalModel(Path(choice.source))
        listed = _working(_listed(choice.source)) or _listed(choice.source)
        return LocalModel(listed.path, adapters=listed.adapters)

    def _key(self, choice: Choice) -> str:
        key = self._secrets.get(_key_name(choice.source)) if choice.has_key else ""
        if key is None:
            raise ModelMissing(
                "Sayso no longer has the model server's API key.", "Enter it again in Settings."
            )
        return key


class _Shared:
    """The model in use, as one of its callers sees it."""

    def __init__(self, models: Models, urgent: bool, *, may_wait: bool) -> None:
        self._may_wait = may_wait
        self._models = models
        self._urgent = urgent

    def complete(
        self,
        turns: Sequence[Turn],
        *,
        on_text: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
        **options: Any,
    ) -> Completion:
        if self._may_wait and (reason := self._models._reason_to_wait()):
            raise Unavailable(f"Drafting in the background waits: {reason}.")
        if self._urgent:
            self._models._warming.set()  # or it would be started over after this call
        # A background call may be started over, and text that has been handed out cannot be taken back.
        live = on_text if self._urgent else None
        completion = self._models._call_queue.run(
            lambda stop: self._models._complete(turns, live, cancel=stop, **options),
            urgent=self._urgent,
            cancel=cancel,
        )
        if on_text and not live:
            on_text(completion.text)
        return completion

    def speaks(self, language: str) -> bool:
        """With no model yet, templates still work, and what needs the model waits for it."""
        choice = self._models.in_use()
        return choice is None or language in choice.languages


def _in_order(first_id: str) -> list[Listed]:
    models = [model for model in listed_models() if not model.stands_in_for]
    return sorted(models, key=lambda model: model.id != first_id)


def _working(model: Listed) -> Listed | None:
    return next((form for form in model.with_stand_ins() if trial.passed(form.path)), None)


def _listed(id: str) -> Listed:
    for model in listed_models():
        if model.id == id:
            return model
    raise SaysoError(f"Sayso does not offer a model called “{id}”.", "Choose one from the list in Settings.")


def _key_name(url: str) -> str:
    return f"model server {url}"

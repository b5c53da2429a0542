"""The `core` fixture has no encoder, whatever the cache holds. A test that needs one asks for it."""

from connectors.progress import Progress


def without_embedder(core):
    """Nor the sorting model."""
    for model in (core.embedder, core.tagger):
        model.ready = lambda: False
        model.ensure = lambda progress: None


def with_embedder(core):
    """The real one, downloaded on first use. Mark the test with `pytest.mark.model`."""
    return _real(core.embedder)


def with_tagger(core):
    return _real(core.tagger)


def _real(model):
    for name in ("ready", "ensure"):
        vars(model).pop(name, None)
    model.ensure(Progress())
    return model

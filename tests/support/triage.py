"""The `core` fixture has no embedder, whatever the cache holds. A test that needs it asks for it."""

from connectors.progress import Progress


def without_embedder(core):
    core.embedder.ready = lambda: False
    core.embedder.ensure = lambda progress: None


def with_embedder(core):
    """The real one, downloaded on first use. Mark the test with `pytest.mark.model`."""
    embedder = core.embedder
    for name in ("ready", "ensure"):
        vars(embedder).pop(name, None)
    embedder.ensure(Progress())
    return embedder

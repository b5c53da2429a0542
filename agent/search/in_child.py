"""Reads a document into passages. Runs in the reader's child process."""

from agent.search.cutting import pieces
from agent.store.passage import Piece
from connectors.documents.text import read_sections


def read(name: str, data: bytes, about: str, within: str) -> list[Piece]:
    return pieces(read_sections(name, data), about, within)

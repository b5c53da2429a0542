"""Makes the files in resources/triage from the invented mails and a corpus of real mail."""

import argparse
import random
from pathlib import Path

import torch

from agent.sorting.reading import TAUGHT
from connectors.models.bert import Bert
from connectors.models.catalogue import listed_tagger
from connectors.models.fetch import fetch
from connectors.progress import Progress
from training.sorter import examples, term_table
from training.sorter.network import Network
from training.sorter.training import Lesson, lesson_of, train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the unlabelled.jsonl that office_labels.txt labels")
    parser.add_argument("checkpoint", type=Path, help="a file to keep progress in, and to go on from")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--out", type=Path, default=TAUGHT)
    given = parser.parse_args()
    torch.manual_seed(0)
    path = fetch(listed_tagger(), Progress())
    encoder, network, made_from = Bert(path), Network(path), examples.fingerprint()
    taught, _ = examples.split(examples.office_mail(given.corpus))
    real, lines = [lesson_of(one, encoder) for one in taught], list(examples.invented_lines())

    def lessons_for(chance: random.Random) -> list[Lesson]:
        return real + [lesson_of(one, encoder) for one in examples.invented_mail(lines, chance)]

    train(network, lessons_for, given.rounds, given.checkpoint)
    network.save(given.out, made_from)
    invented = examples.invented_mail(lines + examples.without_asks(lines), random.Random(0))
    table = term_table.fitted(taught + invented)
    given.out.with_name("terms.bin").write_bytes(table)

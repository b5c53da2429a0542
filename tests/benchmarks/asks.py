"""How well the asks in a mail are found. Run as `python -m tests.benchmarks.asks`."""

import argparse
import json
import tempfile
from pathlib import Path

from agent.app.core import Core
from connectors.mail.parse import parse
from connectors.progress import Progress
from connectors.secrets import Secrets
from tests.benchmarks.triage import DATA
from tests.support.mail import letter


def matched(text, wanted, found):
    """Pairs each wanted ask with one found ask that covers at least half of the shorter of the two."""
    pairs, left = [], list(found)
    for ask in wanted:
        start = text.find(ask["quote"])
        end = start + len(ask["quote"])
        for one in left if start >= 0 else []:
            if min(end, one.end) - max(start, one.start) >= min(end - start, one.end - one.start) / 2:
                pairs.append((ask, one))
                left.remove(one)
                break
    return pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="the tuning set, with its mistakes")
    given = parser.parse_args()
    lines = (
        (DATA / f"asks_{'tuning' if given.mistakes else 'held_out'}.jsonl").read_text("utf-8").splitlines()
    )
    whole = with_kinds = all_wanted = all_found = all_matched = right_kinds = 0
    with tempfile.TemporaryDirectory() as home:
        core = Core(Path(home), Secrets(use_keyring=False))
        core.tagger.ensure(Progress())
        for case in map(json.loads, lines):
            to = f"{case['owner']} <me@own.example>"
            mail = parse(letter(to, case["text"], subject=case["subject"], sender=case["from"]))
            wanted, found = case["asks"], core.triage.asks_in(mail)
            pairs = matched(mail.new_text, wanted, found)
            kinds = sum(ask["kind"] == one.kind for ask, one in pairs)
            is_whole = len(pairs) == len(wanted) == len(found)
            whole, with_kinds = whole + is_whole, with_kinds + (is_whole and kinds == len(pairs))
            all_wanted, all_found = all_wanted + len(wanted), all_found + len(found)
            all_matched, right_kinds = all_matched + len(pairs), right_kinds + kinds
            if given.mistakes and not (is_whole and kinds == len(pairs)):
                print("wanted", [(ask["kind"], ask["quote"]) for ask in wanted])
                print(" found", [(one.kind, one.text) for one in found])
        core.close()
    print(
        f"{whole} of {len(lines)} mails have all their asks and no others; {with_kinds} also every kind right"
    )
    print(f"{all_matched} of {all_wanted} asks found, {right_kinds} with the right kind")
    print(f"{all_found - all_matched} found that were not wanted")


if __name__ == "__main__":
    main()

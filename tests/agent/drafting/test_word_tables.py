import subprocess
import sys

import lemminflect
import pytest

from agent.drafting import word_tables


@pytest.mark.parametrize(
    "word",
    ["'d", "paid", "left", "learnt", "books", "better", "anyone", "blessed", "zoom", "zzzz", "", "größe"],
)
def test_the_tables_read_as_the_library_reads_them(word):
    lemmas = word_tables.lemmas(word)
    assert {part: tuple(found) for part, found in lemmas.items()} == lemminflect.getAllLemmas(word)
    for verb in set(lemmas.get("VERB", [])) - {"will"}:
        theirs, ours = lemminflect.getAllInflections(verb, "VERB"), word_tables.verb_forms(verb)
        assert all(tuple(ours[tag]) == forms for tag, forms in theirs.items() if tag != "VBP")


def test_looking_up_a_word_loads_no_heavy_library():
    code = (
        "import sys, agent.drafting.draft, agent.drafting.lexicon as lexicon;"
        "print('past' in lexicon.roles('paid'), {'numpy', 'lemminflect'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True set()"

"""Lists the words by which the planner's examples order each job. Run it after changing the examples."""

from pathlib import Path

from agent.ask.leftovers import order_words

HERE = Path(__file__).resolve().parent
HEAD = "# Made by packaging/order_words.py from the planner's examples. agent/ask/leftovers.py reads it.\n"

if __name__ == "__main__":
    files = sorted((HERE / "training" / "examples" / "planner").glob("*.txt"))
    lines = [
        line for path in files if path.stem != "senders" for line in path.read_text("utf-8").splitlines()
    ]
    tables = [
        f"\n[{name}]\n" + "".join(f'{job} = "{words}"\n' for job, words in table.items())
        for name, table in order_words(lines).items()
    ]
    (HERE.parent / "resources" / "ask" / "order_words.toml").write_text(HEAD + "".join(tables), "utf-8")

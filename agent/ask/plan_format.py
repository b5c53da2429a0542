"""What the planner's model reads and writes. The `planner` adapter was taught on exactly this.

A plan is the request's language, then a line for each job: `en reply no: ben | away ~ kindly`.
A sign stands before each argument but the first. Each sign is one token, and each token takes time.
"""

import re
from typing import NamedTuple

ADAPTER = "planner"
SEVERAL = "; "
EMPTY = "-"
CUT = " ..."
"""Stands for the middle of a long quotation, or for all up to the end of the request."""
_SIGN = re.compile(r"(?<!\S)(\||\+\+|[~#^])(?!\S)")
_LONGEST_QUOTATION = 6
_FIRST_WORDS, _LAST_WORDS = 3, 2


class Order(NamedTuple):
    """One line of a plan."""

    verb: str
    mode: str
    arguments: dict[str, str]
    """By their signs. The first has the empty one."""

    @classmethod
    def of(cls, line: str) -> "Order":
        head, _, rest = line.partition(":")
        verb, _, mode = head.strip().partition(" ")
        parts, arguments = ["", *map(str.strip, _SIGN.split(rest))], dict[str, str]()
        for sign, text in zip(parts[::2], parts[1::2], strict=True):
            if text not in ("", EMPTY):
                arguments[sign] = SEVERAL.join(filter(None, [arguments.get(sign), text]))
        return cls(verb, mode, arguments)

    def __str__(self) -> str:
        arguments = " ".join(f"{sign} {text}".strip() for sign, text in self.arguments.items())
        return f"{self.verb} {self.mode}".strip() + f": {arguments}" * bool(arguments)


def prompt(words: str, earlier: str = "") -> str:
    return f"Before: {earlier}\nJobs: {words}" if earlier else f"Jobs: {words}"


def sender_prompt(description: str) -> str:
    """Answered with words that such a sender's mail would have, or with `EMPTY` for a mere name."""
    return f"Words in mail from: {description}"


def taught(example: str) -> tuple[str, str]:
    """The prompt and the plan of `en EARLIER REQUEST >> REQUEST => JOB ;; JOB`."""
    request, _, jobs = example[3:].partition(" => ")
    earlier, _, words = request.rpartition(" >> ")
    orders = [Order.of(job) for job in jobs.split(" ;; ")]
    for order in orders:
        if "|" in order.arguments:
            order.arguments["|"] = _shortened(order.arguments["|"], words)
    return prompt(words, earlier), example[:3] + "\n".join(map(str, orders))


def _shortened(quotation: str, request: str) -> str:
    words = quotation.split()
    first, last = " ".join(words[:_FIRST_WORDS]), " ".join(words[-_LAST_WORDS:])
    if len(words) <= _LONGEST_QUOTATION or SEVERAL in quotation:
        return quotation
    return first + CUT if request.endswith(last) else f"{first}{CUT} {last}"

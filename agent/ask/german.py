"""Turns what a German request says about the reader ("ob sie Zeit hat") into what is said to them."""

import re

from agent.text.phrases import in_register

_SUBORDINATE = r"dass|ob|wann|wo\w*|wie\w*(?: viele?| lange)?|was|warum|welche\w*|bis wann"
_VERBS = {
    "ist": "{bist|sind}", "hat": "{hast|haben}", "war": "{warst|waren}", "wird": "{wirst|werden}",
    "kann": "{kannst|können}", "muss": "{musst|müssen}", "soll": "{sollst|sollen}", "will": "{willst|wollen}",
    "darf": "{darfst|dürfen}", "mag": "{magst|mögen}", "weiß": "{weißt|wissen}", "fährt": "{fährst|fahren}",
    "nimmt": "{nimmst|nehmen}", "gibt": "{gibst|geben}", "sieht": "{siehst|sehen}",
    "hilft": "{hilfst|helfen}",
}  # fmt: skip


def addressed(order: str, say: str, formal: bool) -> str:
    def said(template: str) -> str:
        return in_register(template, formal)

    if task := re.fullmatch(r"(?:er|sie) (?:soll|möge) (?:bitte )?([^,]+?)[.!]?", say, re.I):
        return f"{said('{könntest du|könnten Sie}')} bitte {task[1]}?"
    if say.endswith("?") and not re.match(rf"(?:{_SUBORDINATE}) (?:er|sie)\b|ob\b", say, re.I):
        return say
    if (
        clause := re.fullmatch(rf"({_SUBORDINATE}) (?:er|sie) ((?:[^,]* )?)(\w+?)((?:,.*)?)[.?]?", say, re.I)
    ) and _is_singular(clause[3]):
        opening, middle, verb, rest = clause.groups()
        middle = re.sub(r"\bsich\b", said("{dich|sich}"), middle)
        say = f"{opening} {said('{du|Sie}')} {middle}{said(_second_person(verb))}{rest}"
    if not order and re.match(rf"(?:{_SUBORDINATE})\b", say, re.I):
        order = "ich wollte {dir|Ihnen} sagen" if say.lower().startswith("dass") else "ich wollte fragen"
    joint = " " if not order or re.match(r"(?:für|um|an|nach|wegen)\b|$", say) else ", "
    sentence = f"{said(order)}{joint}{say}".strip()
    return sentence if sentence[-1:] in ".!?" else f"{sentence}."


def _is_singular(verb: str) -> bool:
    """Before a plural, "sie" is somebody or something else."""
    return verb in _VERBS or verb.endswith(("t", "e"))


def _second_person(verb: str) -> str:
    if known := next((one for one in _VERBS if verb.endswith(one) and (len(one) > 4 or verb == one)), None):
        return verb.removesuffix(known) + _VERBS[known]
    stem = verb.removesuffix("t")
    if stem.endswith("e"):
        return stem + "{st|n}"
    return stem + ("{t|" if stem[-1:] in "sßz" else "{st|") + ("n}" if stem.endswith(("er", "el")) else "en}")

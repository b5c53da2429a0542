"""A FinTS 3.0 bank on the loopback interface, over TLS. It shares no code with python-fints."""

import base64
import itertools
import re
import ssl
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

IBAN, USER, PIN, TAN = "DE89370400440532013000", "robin", "s3cr+t:pin", "481516"
CUT, HANG = "cut the link", "never answer"
_TOKEN = re.compile(r"@(\d+)@|((?:\?.|[^?@+:'])+)|([+:'])", re.DOTALL)
_METHODS = {
    "typed": "942:2:MTAN2:mobileTAN::SMS:6:1:TAN:2048:N:1:N:0:0:N:J:00:0:N:1:::::",
    "app": "946:2:APP:Decoupled::Banking app:6:1:TAN:2048:N:1:N:0:0:N:J:00:0:N:1:20:0:0:J:J",
    "optical": "911:2:HHD1.3.2OPT:HHDOPT1:1.3.2:chipTAN optisch:6:1:TAN:2048:N:1:N:0:0:N:J:00:0:N:1:::::",
}


@dataclass
class Segment:
    kind: str
    number: str
    fields: list[list[str]]

    def __getitem__(self, index):
        return self.fields[index][0] if index < len(self.fields) else ""


def parse(text):
    segments, fields, at = [], [[""]], 0
    while at < len(text):
        token = _TOKEN.match(text, at)
        at = token.end()
        if token[1]:
            fields[-1][-1], at = text[at : at + int(token[1])], at + int(token[1])
        elif token[2]:
            fields[-1][-1] = re.sub(r"\?(.)", r"\1", token[2])
        elif token[3] == ":":
            fields[-1].append("")
        elif token[3] == "+":
            fields.append([""])
        else:
            segments.append(Segment(*fields[0][:2], fields[1:]))
            fields = [[""]]
    return segments


def binary(text):
    return f"@{len(text)}@{text}"


def says(segment, *answers):
    """Each answer is a code and its text, and perhaps parameters."""
    return ("HIRMS", 2, segment.number, "+".join(answer.replace(" ", "::", 1) for answer in answers))


class Bank:
    """`before` and `after` map a step's name to CUT, HANG, a function, or an answer such as "9210 No".

    The steps are sync, login, accounts, statement, order, poll payee, confirm, tan, poll app and end.
    """

    def __init__(self):
        self.methods = ["typed"]
        self.versions = ["03", "09"]
        self.payee_result = None
        self.payee_polling = False
        self.login_needs_tan = self.order_needs_no_tan = self.approved_in_app = False
        self.success = "0020 Ausgeführt"
        """Sparkasse and DKB say 0010."""
        self.login_challenge_about = "HKTAN"
        """Consorsbank attaches it to HKIDN."""
        self.tan_version = 7
        self.waives_confirmation = False
        """A matching payee gets 3091 and a HITAN, with neither 0030 nor 3955."""
        self.camt = None
        self.mt940 = ""
        self.before, self.after = {}, {}
        self.forget()
        self._ids = itertools.count(1)
        self._closing = threading.Event()
        authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        self.ca_pem = authority.cert_pem.bytes().decode()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self._server.bank, self._server.handle_error = self, lambda *_: None
        self.url = f"https://127.0.0.1:{self._server.server_port}/fints"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def forget(self):
        self.steps, self.orders, self.executed, self.wrong_pins = [], [], [], 0
        self.methods_used = []
        self._waiting, self._checked, self._polls = {}, {}, 0

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, text):
        head, _, envelope, _ = parse(text)
        sent = {segment.kind: segment for segment in parse(envelope[0])}
        step = self._step(sent)
        self.steps.append(step)
        self.methods_used.append(sent["HNSHK"][1])
        parts = self._fault(self.before.get(step), sent)
        if parts is None:
            if sent["HNSHA"].fields[2][0] == PIN:
                parts = getattr(self, "_" + step.replace(" ", "_"))(sent)
            else:
                self.wrong_pins += 1
                parts = [says(sent["HNSHK"], "9942 PIN falsch")]
            parts = self._fault(self.after.get(step), sent) or parts
        failed = any(kind == "HIRMS" and body.startswith("9") for kind, *_, body in parts)
        overall = "9050::Die Nachricht enthält Fehler" if failed else "0010::Nachricht entgegengenommen"
        body = "".join(
            f"{kind}:{number}:{version}:{about}+{content}'"
            for number, (kind, version, about, content) in enumerate([("HIRMG", 2, "", overall), *parts], 2)
        )
        dialog = head[2] if head[2] != "0" else f"D{next(self._ids)}"
        rest = f"+300+{dialog}+{head[3]}'{body}HNHBS:{len(parts) + 3}:1+{head[3]}'"
        return f"HNHBK:1:3+{len(rest) + 22:012}{rest}"

    def _fault(self, fault, sent):
        if callable(fault):
            fault = fault()
        if fault == HANG:
            self._closing.wait(30)
        if fault in (CUT, HANG):
            raise ConnectionAbortedError
        return [says(sent.get("HKVPA") or list(sent.values())[-2], fault)] if fault else None

    def _step(self, sent):
        if "HKCCS" in sent:
            return "confirm" if "HKVPA" in sent else "order"
        named = {
            "HKSYN": "sync",
            "HKIDN": "login",
            "HKSPA": "accounts",
            "HKVPP": "poll payee",
            "HKEND": "end",
        }
        for kind, step in (named | {"HKKAZ": "statement", "HKCAZ": "statement"}).items():
            if kind in sent:
                return step
        return "poll app" if sent["HKTAN"][0] == "S" else "tan"

    def _sync(self, sent):
        return [*self._parameters(sent), ("HISYN", 4, sent["HKSYN"].number, "SYSTEM1")]

    def _login(self, sent):
        if self.login_needs_tan:
            return self._parameters(sent) + self._challenge(sent, None, self.login_challenge_about)
        return [*self._parameters(sent), says(sent["HKTAN"], "3076 Keine starke Authentifizierung nötig")]

    def _parameters(self, sent):
        formats = ":".join(f"urn?:iso?:std?:iso?:20022?:tech?:xsd?:pain.001.001.{v}" for v in self.versions)
        methods = [_METHODS[method] for method in self.methods]
        if self.tan_version == 6:  # it has no fields about polling
            methods = [method.rsplit(":", 5)[0] for method in methods]
        offers = [
            ("HIBPA", 3, "7+280:37040044+Loopback Bank+1+1+300"),
            ("HIPINS", 1, "1+1+0+5:20:6:Login::HKSPA:N:HKKAZ:N:HKCAZ:N:HKCCS:J"),
            ("HITANS", self.tan_version, "1+1+0+N:N:0:" + ":".join(methods)),
            ("HISPAS", 1, f"1+1+0+J:J:N:{formats}"),
            ("HICCSS", 1, "1+1+0"),
            ("HICAZS", 1, "1+1+0+90:N:N:camt.052.001.08") if self.camt else ("HIKAZS", 7, "1+1+0+90:N:N"),
        ]
        if self.payee_result:
            offers.append(("HIVPPS", 1, "1+1+0+1:J:V:J:J:sepade.pain.002.001.10.xsd:HKCCS"))
        allowed = "3920 Zugelassene Verfahren:" + ":".join(method[:3] for method in methods)
        about = sent["HKVVB"]
        return [says(about, allowed, "0020 Angemeldet"), *((k, v, about.number, c) for k, v, c in offers)]

    def _accounts(self, sent):
        if None in self._waiting.values():
            self._waiting.clear()
            return [says(sent["HKSPA"], "9120 Unerwartete Nachricht")]
        listed = f"J:{IBAN}:COBADEFFXXX:532013000::280:37040044"
        return [says(sent["HKSPA"], "0020 Ausgeführt"), ("HISPA", 1, sent["HKSPA"].number, listed)]

    def _statement(self, sent):
        if request := sent.get("HKCAZ"):
            content = f"{IBAN}:COBADEFFXXX+camt.052.001.08+{binary(self.camt.encode().decode('latin-1'))}"
            return [says(request, "0020 Ausgeführt"), ("HICAZ", 1, request.number, content)]
        request, half = sent["HKKAZ"], len(self.mt940) // 2
        page = self.mt940[half:] if request[5] else self.mt940[:half]
        status = "0020 Ausgeführt" if request[5] else "3040 Es gibt mehr:PAGE2"
        return [says(request, status), ("HIKAZ", 7, request.number, binary(page))]

    def _order(self, sent):
        order = sent["HKCCS"][2]
        self.orders.append(order)
        if self.order_needs_no_tan:
            self.executed.append(order)
            return [says(sent["HKCCS"], self.success), says(sent["HKTAN"], "3076 Keine TAN nötig")]
        if not self.payee_result:
            return self._challenge(sent, order)
        check, check_id = sent["HKVPP"], f"V{next(self._ids)}"
        self._checked[check_id] = order
        held = says(sent["HKTAN"], "3945 Freigabe ohne VOP-Bestätigung nicht möglich")
        if self.payee_polling:
            return [*self._still_checking(check, check_id), held]
        name = "Paper Mill Holding" if self.payee_result == "RVMC" else ""
        result = ("HIVPP", 1, check.number, f"{binary(check_id)}+++++::{name}::{self.payee_result}")
        if self.waives_confirmation:
            del self._checked[check_id]
            waived = says(check, "3091 VOP-Ausführungsauftrag nicht benötigt")
            return [
                waived,
                result,
                says(sent["HKCCS"], "0010 Entgegengenommen"),
                self._challenge(sent, order)[1],
            ]
        if self.payee_result == "RCVC":
            return [says(check, "0025 Keine Abweichung"), result, *self._challenge(sent, order)]
        return [says(check, "3090 Ergebnis prüfen"), result, held]

    def _still_checking(self, check, check_id):
        return [
            says(check, "3040 Es gibt mehr:LATER"),
            ("HIVPP", 1, check.number, f"++{binary(check_id)}+++++0"),
        ]

    def _poll_payee(self, sent):
        check = sent["HKVPP"]
        assert check[1] in self._checked and check[3] == "LATER"
        self._polls += 1
        if self._polls % 2:
            return self._still_checking(check, check[1])
        report = (
            '<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.002.001.10">'
            "<CstmrPmtStsRpt><OrgnlPmtInfAndSts>"
            f"<TxInfAndSts><TxSts>{self.payee_result}</TxSts></TxInfAndSts>"
            "</OrgnlPmtInfAndSts></CstmrPmtStsRpt></Document>"
        )
        status = "0025 Keine Abweichung" if self.payee_result == "RCVC" else "3090 Ergebnis prüfen"
        return [
            says(check, status),
            ("HIVPP", 1, check.number, f"{binary(check[1])}+++pain.002+{binary(report)}"),
        ]

    def _confirm(self, sent):
        order = sent["HKCCS"][2]
        assert self._checked.pop(sent["HKVPA"][0]) == order
        return [says(sent["HKVPA"], "0020 Bestätigung erhalten"), *self._challenge(sent, order)]

    def _challenge(self, sent, order, about="HKTAN"):
        reference, in_app = f"T{next(self._ids)}", sent["HNSHK"][1] == "946"
        self._waiting[reference] = order
        status = "3955 Freigabe in der App" if in_app else "0030 TAN erforderlich"
        text = "<b>Überweisung</b><br>Bitte freigeben" if order else "Anmeldung freigeben"
        challenge = ("HITAN", self.tan_version, sent["HKTAN"].number, f"4++{reference}+{text}")
        return [says(sent[about], status), challenge]

    def _tan(self, sent):
        if sent["HNSHA"].fields[2][1:] != [TAN]:
            del self._waiting[sent["HKTAN"][4]]
            return [says(sent["HKTAN"], "9941 TAN ungültig")]
        return self._release(sent)

    def _poll_app(self, sent):
        if self.approved_in_app:
            return self._release(sent)
        self._confirm_along(sent)
        return [says(sent["HKTAN"], "3956 Freigabe steht aus")]

    def _confirm_along(self, sent):
        if "HKVPA" in sent:
            del self._checked[sent["HKVPA"][0]]

    def _release(self, sent):
        self._confirm_along(sent)
        if order := self._waiting.pop(sent["HKTAN"][4]):
            assert order not in self._checked.values(), "the payee's check was never confirmed"
            self.executed.append(order)
        return [says(sent["HKTAN"], self.success)]

    def _end(self, sent):
        return [says(sent["HKEND"], "0100 Dialog beendet")]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = base64.b64decode(self.rfile.read(int(self.headers["Content-Length"])))
        body = base64.b64encode(self.server.bank.answer(request.decode("latin-1")).encode("latin-1"))
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

"""Stand-ins for what setting up an account talks to."""

import socket
import ssl
import threading
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import dns.message
import dns.resolver
import dns.rrset
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from agent.base import clock
from agent.base.origin import PERSON
from agent.drafting.new_mail import new_mail
from agent.mailbox.identity import identity_for
from connectors.mail import providers
from connectors.mail.message import Address
from tests.servers.dovecot import HOST, PROGRAM, Dovecot
from tests.servers.model import WebServer
from tests.servers.smtp import SmtpServer
from tests.servers.tokens import TokenServer


def propose_mail(core, account=None):
    identity = identity_for([account] if account else core.accounts.all())
    to = [Address("", "maya@harbour.example")]
    subject = f"From {identity.sender.address}"
    return core.gate.propose(new_mail(identity, to, subject, "Hello.", PERSON, "a test")).id


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No name is resolved, by any route. `hosts` leads (name, port) to a local port instead."""
    real, asked, hosts = socket.getaddrinfo, [], {}

    def resolve(host, port, *more, **options):
        if host in (HOST, "localhost"):
            return real(HOST, port, *more, **options)
        asked.append(host)
        if (host, port) not in hosts:
            raise socket.gaierror(socket.EAI_NONAME, "No such name")
        return real(HOST, hosts[host, port], *more, **options)

    resolver = dns.resolver.Resolver(configure=False)
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(dns.resolver, "default_resolver", resolver)
    monkeypatch.setenv("no_proxy", "*")
    return SimpleNamespace(asked=asked, hosts=hosts, resolver=resolver)


@pytest.fixture
def domain(loopback_only, monkeypatch, tmp_path):
    """bakery.test: `pages` maps host and path to a text or a redirect, and `mx` holds its records."""
    made = SimpleNamespace(pages={}, mx=[], asked=loopback_only.asked)

    def respond(exchange):
        page = made.pages.get(exchange.headers["Host"] + exchange.path)
        if page and page.startswith("http"):
            exchange.reply(302, headers={"Location": page})
        else:
            exchange.reply(200 if page else 404, (page or "").encode())

    def answer_dns():
        while (packet := name_server.recvfrom(512))[0]:
            response = dns.message.make_response(query := dns.message.from_wire(packet[0]))
            if made.mx:
                response.answer.append(dns.rrset.from_text(query.question[0].name, 60, "IN", "MX", *made.mx))
            name_server.sendto(response.to_wire(), packet[1])

    ca, names = trustme.CA(), ("bakery.test", "autoconfig.bakery.test", "www.bakery.test")
    ca.cert_pem.write_to_path(tmp_path / "web.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "web.pem"))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    ca.issue_cert(*names).configure_cert(context)
    web = WebServer(respond)

    def serve_encrypted(link, peer):
        with context.wrap_socket(link, server_side=True) as encrypted:
            web.RequestHandlerClass(encrypted, peer, web)

    web.finish_request = serve_encrypted
    made.requests = web.requests
    loopback_only.hosts.update({(name, 443): web.server_port for name in names})
    with socket.socket(type=socket.SOCK_DGRAM) as name_server:
        name_server.bind((HOST, 0))
        loopback_only.resolver.port = name_server.getsockname()[1]
        loopback_only.resolver.nameservers = [HOST]
        answering = threading.Thread(target=answer_dns, daemon=True)
        answering.start()
        yield made
        name_server.sendto(b"", name_server.getsockname())
        answering.join()
    web.shutdown()
    web.server_close()


def autoconfig_file(imap=("mail.%EMAILDOMAIN%", 993), smtp=("mail.%EMAILDOMAIN%", 465), socket_type="SSL"):
    def server(tag, kind, host, port, socket_type, username):
        return (
            f'<{tag} type="{kind}"><hostname>{host}</hostname><port>{port}</port>'
            f"<socketType>{socket_type}</socketType><username>{username}</username></{tag}>"
        )

    servers = (
        server("incomingServer", "pop3", "pop.bakery.test", 995, "SSL", "%EMAILADDRESS%"),
        server("incomingServer", "imap", "open.bakery.test", 143, "plain", "%EMAILADDRESS%"),
        server("incomingServer", "imap", *imap, socket_type, "%EMAILADDRESS%"),
        server("outgoingServer", "smtp", *smtp, socket_type, "%EMAILLOCALPART%"),
    )
    return f"<clientConfig><emailProvider>{''.join(servers)}</emailProvider></clientConfig>"


@pytest.fixture(scope="module")
def oauth_servers():
    if not PROGRAM:
        pytest.skip("Dovecot is not installed")
    with (
        TokenServer() as tokens,
        Dovecot(introspection_url=f"{tokens.url}/introspect") as dovecot,
        SmtpServer(dovecot.ca) as smtp,
    ):
        smtp.token_owner = tokens.access.get
        yield SimpleNamespace(tokens=tokens, dovecot=dovecot, smtp=smtp)


@pytest.fixture
def hoster(oauth_servers, monkeypatch):
    """Dovecot and an SMTP server that take tokens, with Google and Microsoft both led to the token server."""
    real, tokens = providers.authority, oauth_servers.tokens
    urls = {"authorize_url": f"{tokens.url}/authorize", "token_url": f"{tokens.url}/token"}
    monkeypatch.setattr(providers, "authority", lambda name: replace(real(name), **urls))
    tokens.down, tokens.renewals = False, 0
    oauth_servers.smtp.faults.clear()
    return oauth_servers


def self_signed(name="some-other-name", days=30):
    """A key with its certificate, and that certificate's fingerprint."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    end = clock.now() + timedelta(days=days)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, end - timedelta(days=90), end)
    certificate, pem = builder.sign(key, hashes.SHA256()), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem), certificate.fingerprint(hashes.SHA256()).hex(":").upper()


def show_certificate(smtp, pem, folder):
    (folder / "own.pem").write_bytes(pem)
    smtp.context.load_cert_chain(folder / "own.pem")


@pytest.fixture
def bridge(tmp_path):
    """Both servers with one self-signed certificate, as Proton Mail Bridge has."""
    if not PROGRAM:
        pytest.skip("Dovecot is not installed")
    pem, fingerprint = self_signed()
    with Dovecot(own_pem=pem) as dovecot, SmtpServer(dovecot.ca) as smtp:
        show_certificate(smtp, pem, tmp_path)
        yield SimpleNamespace(dovecot=dovecot, smtp=smtp, fingerprint=fingerprint, user=dovecot.add_user())

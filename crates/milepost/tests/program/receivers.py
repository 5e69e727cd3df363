"""An SMTP server that demands STARTTLS and a sign-in, and a webhook receiver that checks signatures.

Takes their two ports, and adds a line to received.ndjson for each mail and each call.
"""

import email
import email.policy
import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from standardwebhooks import Webhook


def note(record):
    with open("received.ndjson", "a") as file:
        file.write(json.dumps(record) + "\n")


class Mail:
    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        note({"to": envelope.rcpt_tos, "id": mail["message-id"], "subject": mail["subject"], "text": mail.get_content()})
        return "250 OK"


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        note(Webhook(open("hook.secret").read()).verify(body, dict(self.headers)))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


def sign_in(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"milepost", b"mail password"), handled=False)


tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
tls.load_cert_chain("mail.crt", "mail.key")
smtp_port, hook_port = map(int, sys.argv[1:])
options = {"tls_context": tls, "require_starttls": True, "auth_required": True, "authenticator": sign_in}
Controller(Mail(), hostname="127.0.0.1", server_hostname="localhost", port=smtp_port, **options).start()
HTTPServer(("127.0.0.1", hook_port), Hook).serve_forever()

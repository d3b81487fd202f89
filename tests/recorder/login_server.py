"""A server with Rails's rules for sessions and CSRF tokens. Usage: login_server.py PORT"""

import itertools
import json
import sys
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

PASSWORD = 'p&ss "word"=1'
numbers = itertools.count()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        session = self.session() or f"guest{next(numbers)}"
        if self.path == "/private" and not session.startswith("user"):
            return self.answer(302, session, Location="http://elsewhere.invalid/login?back=1")
        return self.answer(200, session)

    def do_POST(self):
        session, body = self.session(), self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.headers["X-CSRF-Token"] != f"token+{session}":
            return self.answer(422, session)
        fields = json.loads(body) if "json" in self.headers.get("Content-Type", "") else parse_qs(body)
        if self.path == "/login":
            if fields["password"] not in (PASSWORD, [PASSWORD]):
                return self.answer(200, session)
            return self.answer(302, f"user{next(numbers)}", Location="http://elsewhere.invalid/private")
        if self.path == "/issues" and not session.startswith("user"):
            return self.answer(302, session, Location="/login")
        with open("writes", "a") as log:
            print(session, self.headers["X-Kind"], body, file=log)
        return self.answer(302 if fields else 200, session, Location="/private")

    def session(self):
        cookies = SimpleCookie(self.headers["Cookie"] or "")
        return cookies["session"].value if "session" in cookies else ""

    def answer(self, status, session, **headers):
        page = f'<meta content="token&#43;{session}" name="csrf-token" />'
        if self.path == "/login":
            page += '<input type="password">'
        self.send_response(status)
        for name, value in {"Set-Cookie": f"session={session}; path=/; secure; HttpOnly", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(page.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()

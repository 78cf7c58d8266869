"""Shows a live source with no account: serves a file on this machine, pins a question on it, and changes it."""

import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

ORDERS = ["region,revenue", "North,120.50", "South,80", "North,64.25"]


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write("".join(f"{line}\n" for line in ORDERS).encode())

    def log_message(self, *_: object) -> None:
        pass


def wait_for_prompt(chat: subprocess.Popen[bytes]) -> None:
    assert chat.stderr
    heard = b""
    while not heard.endswith(b"\n> "):
        heard += chat.stderr.read(1) or sys.exit(heard.decode() or "The chat ended.")


def say(chat: subprocess.Popen[bytes], text: str) -> None:
    assert chat.stdin
    print(f"\n> {text}", flush=True)
    chat.stdin.write(f"{text}\n".encode())
    wait_for_prompt(chat)


def main() -> None:
    with HTTPServer(("127.0.0.1", 0), Shop) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        # With these settings alone, it keeps away from any store and model that you have set up.
        settings = {"THREADSHEET_HOME": folder, "THREADSHEET_LINK_HOSTS": host}
        environment = {"PATH": os.environ["PATH"], "PYTHONUNBUFFERED": "1", **settings}
        command, pipe = [str(Path(sys.executable).with_name("threadsheet")), "chat"], subprocess.PIPE
        with subprocess.Popen(command, bufsize=0, stdin=pipe, stderr=pipe, cwd=folder, env=environment) as chat:
            wait_for_prompt(chat)
            say(chat, f"link: http://{host}/orders.csv")
            say(chat, "total revenue by region")
            say(chat, "pin: regions")
            ORDERS.append("South,456.37")
            print("\nThe file on the server gains an order. Nobody uploads anything.")
            say(chat, "run: regions")
            chat.communicate()
        server.shutdown()


if __name__ == "__main__":
    main()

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
        self.wfile.write("\n".join(ORDERS).encode())

    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    with HTTPServer(("127.0.0.1", 0), Shop) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        # The demonstration keeps away from any store and model that you have set up.
        environment = {"PATH": os.environ["PATH"], "THREADSHEET_HOME": folder, "THREADSHEET_LINK_HOSTS": host}

        def say(text: str) -> None:
            print(f"\n> {text}", flush=True)
            command = [str(Path(sys.executable).with_name("threadsheet")), "ask", "--thread", "demo", "-q", text]
            subprocess.run(command, cwd=folder, env=environment, check=True)

        say(f"link: http://{host}/orders.csv")
        say("total revenue by region")
        say("pin: regions")
        ORDERS.append("South,456.37")
        print("\nThe file on the server gains an order. Nobody uploads anything.")
        say("run: regions")
        server.shutdown()


if __name__ == "__main__":
    main()

"""Not a fake: a real redis-server on a loopback port."""

import shutil
import subprocess
import time

import pytest
import redis

from tests.fakes.loopback import free_port

DURABLE = "--appendonly", "yes", "--appendfsync", "always"


class RedisServer:
    def __init__(self, folder, *options, tls=False):
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not installed")
        port = str(free_port())
        self._command = ["redis-server", "--bind", "127.0.0.1", "--dir", str(folder), "--save", "", *options]
        if tls:
            certificate, key = _self_signed(folder)
            self.url = f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}"
            self._command += ["--port", "0", "--tls-port", port, "--tls-auth-clients", "no"]
            self._command += ["--tls-cert-file", certificate, "--tls-key-file", key]
        else:
            self.url = f"redis://127.0.0.1:{port}/0"
            self._command += ["--port", port]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        for _ in range(1000):
            try:
                with redis.Redis.from_url(self.url, retry=None) as client:
                    client.ping()
                return
            except redis.ConnectionError:
                time.sleep(0.02)
        raise TimeoutError("redis-server did not start")

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()


def _self_signed(folder):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    certificate, key = str(folder / "redis.crt"), str(folder / "redis.key")
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-out", certificate, "-keyout", key]
    command += ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key

"""moto's S3 on a loopback port."""

import logging
import urllib.request
from contextlib import contextmanager


@contextmanager
def fake_s3():
    """Yields the settings for an empty bucket. With keys and an endpoint given, obstore asks nothing else."""
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    try:
        urllib.request.urlopen(urllib.request.Request(f"{endpoint}/sheets", method="PUT")).close()
        yield {
            "THREADSHEET_FILES_URL": f"s3://sheets/port-{server.get_host_and_port()[1]}",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        }
    finally:
        server.stop()

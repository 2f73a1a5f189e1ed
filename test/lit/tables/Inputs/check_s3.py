"""check_s3.py MPIRUN...: runs ./transfer against a SeaweedFS that it starts.

It must run in a network namespace of its own.
"""

import http.client
import http.server
import json
import os
import subprocess
import sys
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.fs
import pyarrow.parquet as pq
from orders import orders, rows_of

assert not Path("/proc/net/route").read_text().splitlines()[1:], "there is a route off this host"
KEY, SECRET = "TESTKEY0123", "test-secret-4567"
SERVER, PROXY = 8333, 8400
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL=f"http://127.0.0.1:{PROXY}",
    AWS_ACCESS_KEY_ID=KEY,
    AWS_SECRET_ACCESS_KEY=SECRET,
    AWS_REGION="us-east-1",
    HOME=str(Path.cwd()),
)
ON_RANKS = [*sys.argv[1:], "--bind-to", "none", "-np", "2"]
ORDERS = orders(500)
s3 = pyarrow.fs.S3FileSystem(
    endpoint_override=f"http://127.0.0.1:{SERVER}", region="us-east-1", allow_bucket_creation=True
)


requests = []


class Proxy(http.server.BaseHTTPRequestHandler):
    """Passes requests on and notes them. `fault` may answer one with a status, or with "cut"."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    fault = None

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        requests.append(f"{self.command} {self.path} {self.headers.get('Range', '')}")
        fault = Proxy.fault and Proxy.fault(self)
        if isinstance(fault, int):
            self.send_response(fault)
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        server = http.client.HTTPConnection("127.0.0.1", SERVER)
        server.request(self.command, self.path, body, self.headers)
        answer = server.getresponse()
        content = answer.read()
        server.close()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name != "Transfer-Encoding":
                self.send_header(name, value)
        if not answer.getheader("Content-Length"):
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.close_connection = fault == "cut"
        self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward  # noqa: N815

    def log_message(self, *_):
        pass


def setUpModule():
    identity = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    Path("identities.json").write_text(json.dumps({"identities": [identity]}))
    Path("store").mkdir()
    options = (
        "-dir=store -ip=127.0.0.1 -s3 -s3.config=identities.json -volume.max=32"
        " -master.volumeSizeLimitMB=64 -volume.minFreeSpace=1MiB"
        " -master.raftHashicorp -master.electionTimeout=1s"
    )
    with Path("weed.log").open("w") as log:
        server = subprocess.Popen(["weed", "server", *options.split()], stdout=log, stderr=log)
    unittest.addModuleCleanup(server.wait)
    unittest.addModuleCleanup(server.kill)
    proxy = http.server.ThreadingHTTPServer(("127.0.0.1", PROXY), Proxy)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    pq.write_table(ORDERS, "orders.parquet")
    deadline = time.monotonic() + 120
    while True:
        try:
            s3.create_dir("shop")
            return put("shop/ready", b"x")
        except OSError:
            if time.monotonic() > deadline or server.poll() is not None:
                raise
            time.sleep(0.2)


def put(path, content):
    with s3.open_output_stream(path, compression=None) as stream:
        stream.write(content)


def get(path):
    return s3.open_input_stream(path).read()


def files_in(folder):
    selector = pyarrow.fs.FileSelector(folder, allow_not_found=True, recursive=True)
    return sorted(each.path for each in s3.get_file_info(selector) if each.is_file)


class S3(unittest.TestCase):
    def setUp(self):
        requests.clear()
        Proxy.fault = None

    def transfer(self, *arguments, before=(), error=None):
        done = subprocess.run(
            [*before, "./transfer", *arguments], capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode != 0, error is not None, done.stderr)
        self.assertIn(error or "", done.stderr)
        self.assertNotRegex(done.stdout + done.stderr, f"{KEY}|{SECRET}")
        return done.stdout

    def expect_orders(self, url):
        self.transfer("orders", url, "back.parquet", before=ON_RANKS)
        self.assertEqual(rows_of(pq.read_table("back.parquet")), rows_of(ORDERS))

    def test_files_and_partitioned_folders(self):
        for name in ("one.parquet", "one.jsonl.gz", "parquet/", "jsonl/"):
            self.transfer("orders", "orders.parquet", f"s3://shop/{name}", before=ON_RANKS)
            self.expect_orders(f"s3://shop/{name}")
        self.expect_orders("s3://shop/parquet/year=202?/*/*.parquet")
        self.assertEqual(rows_of(pq.read_table("shop/one.parquet", filesystem=s3)), rows_of(ORDERS))
        pq.write_to_dataset(ORDERS, "shop/their parquet", ["year", "shop"], filesystem=s3)
        self.expect_orders("s3://shop/their parquet")

    def test_large_objects_go_in_ranges_and_parts_despite_faults(self):
        text = b"".join(b"%d,%d.5\n" % (row, row) for row in range(900_000))
        put("shop/large.csv", text)
        faults = {1: 503, 3: 500, 5: "cut"}
        Proxy.fault = lambda request: (
            faults.get(len(requests) % 7) if request.command != "POST" else None
        )
        self.transfer(
            "lines",
            "s3://shop/large.csv",
            "s3://shop/copy.csv",
            before=["env", "HMR_SPLIT_BYTES=1M"],
        )
        self.assertTrue(get("shop/copy.csv") == text)
        self.assertGreater(len({each for each in requests if "bytes=" in each}), 10)
        self.assertTrue(any("partNumber=3" in each for each in requests))
        Proxy.fault = None
        self.transfer("npy", "s3://shop/large.csv", "s3://shop/large.npy")
        self.transfer("npy", "s3://shop/large.npy", "large.npy")
        self.assertIn(b"(900000, 2)", Path("large.npy").read_bytes()[:128])

    def test_a_listing_has_several_pages(self):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: put(f"shop/many/{n:04}.txt", b"%d" % n), range(1010)))
        self.assertEqual(
            self.transfer("lines", "s3://shop/many/{000,100}?.txt", "-").split(),
            [str(n) for n in (*range(10), *range(1000, 1010))],
        )
        self.assertTrue(any("continuation-token" in each for each in requests))

    def test_output_is_complete_or_absent(self):
        for name in ("failed/a.jsonl", "failed/jsonl/"):
            self.transfer("failing", "orders.parquet", f"s3://shop/{name}", error="the last order")
        self.assertEqual(files_in("shop/failed"), [])

        url = "s3://shop/kept_parquet/"
        self.transfer("orders", "orders.parquet", url)
        before = files_in("shop/kept_parquet")
        self.transfer("failing", "orders.parquet", url, error="the last order")
        # One file of the commit is refused.
        Proxy.fault = (
            lambda request: 403
            if request.command == "POST" and "uploadId" in request.path and "2024" in request.path
            else None
        )
        self.transfer("orders", "orders.parquet", url, error="403")
        Proxy.fault = None
        self.assertEqual(files_in("shop/kept_parquet"), before)
        self.transfer("orders", "orders.parquet", url)
        self.expect_orders(url)

    def test_an_object_that_changes_is_not_mixed(self):
        put("shop/changing.txt", b"old\n" * 1000)
        Proxy.fault = (
            lambda request: (
                "Range" in request.headers and put("shop/changing.txt", b"new\n" * 1000)
            )
            or None
        )
        self.transfer("lines", "s3://shop/changing.txt", "-", error="changed")

    def test_errors_and_records_of_a_job_hold_no_credentials(self):
        self.transfer("lines", "s3://shop/absent", "-", error="s3://shop/absent")
        self.transfer("lines", "s3://shop/ready", "s3://shop/ready", error="it is the input")
        self.transfer(
            "lines",
            "s3://shop/ready",
            "-",
            before=["env", f"AWS_SECRET_ACCESS_KEY={SECRET}x"],
            error="check the credentials",
        )
        for paths in (
            [f"s3://{KEY}:{SECRET}@shop/ready", "-"],
            ["s3://shop/ready", f"s3://{KEY}:{SECRET}@shop/a"],
        ):
            self.transfer("lines", *paths, before=["env", "HMR_EXPLAIN=1"], error="credentials")
        records = [
            "HMR_EXPLAIN=1",
            "HMR_REPORT=job.html",
            "HMR_STATS=job.json",
            "HMR_TRACE=job.trace",
        ]
        self.transfer("lines", "s3://shop/ready", "-", before=["env", *records])
        for name in ("job.html", "job.json", "job.trace"):
            self.assertNotRegex(Path(name).read_text(), f"{KEY}|{SECRET}")


unittest.main(argv=sys.argv[:1])

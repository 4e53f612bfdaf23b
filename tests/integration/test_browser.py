"""HTML pages in headless Chromium: their totals, and that they ask for nothing but themselves."""

import http.server
import os
import re
import shutil
import subprocess
import threading
import unittest
from decimal import Decimal

import harness

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PAGE = "http://pages.test/page.html"


class Proxy(http.server.BaseHTTPRequestHandler):
    """Gets every request of the browser's, answers the one for the page, and passes nothing on."""

    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(200 if self.path == PAGE else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.server.page.encode() if self.path == PAGE else b"")

    def log_message(self, *_):
        pass


@unittest.skipUnless(CHROMIUM, "Chromium is not installed")
class Pages(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.week = cls.dump_site(awards=[{"id": "SCI", "accounts": ["science"], "gpu_hours": 5000}],
                                 rates=[{"type": "a100", "price": "1.20"}])
        cls.week.run("run")

    def page(self, command, *arguments):
        return self.week.run(command, *arguments, *self.week.recording.window, "--format", "html").stdout

    def load(self, page):
        """Returns the page's DOM, and the addresses that were asked for."""
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
            proxy.page, proxy.requests = page, []
            threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
            try:
                dom = subprocess.run(
                    [CHROMIUM, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                     "--disable-background-networking", "--disable-component-update",
                     "--disable-features=NetworkTimeServiceQuerying", f"--user-data-dir={self.folder()}",
                     f"--proxy-server=127.0.0.1:{proxy.server_port}", "--proxy-bypass-list=<-loopback>",
                     *(["--no-sandbox"] if os.geteuid() == 0 else []), "--dump-dom", PAGE],
                    capture_output=True, text=True, check=True, timeout=harness.TIMEOUT_SECONDS).stdout
            finally:
                proxy.shutdown()
        return dom, proxy.requests

    def load_alone(self, page):
        dom, requests = self.load(page)
        self.assertEqual(requests, [PAGE])
        # The page's policy would block a reference silently, so there must be none either.
        self.assertNotRegex(dom, r"<script|<link|@import|\b(src|href|action)=|url\((?!#)")
        return dom

    def assert_totals(self, dom, seconds):
        total = f"{Decimal(seconds) / 3600:,.2f}"
        self.assertIn(f'<dd id="gpu-hours">{total}</dd>', dom)
        for name in ("by_type", "by_month", "by_account", "by_user"):
            table = re.search(f'<table id="{name}">(.*?)</table>', dom, re.S)[1]
            headings, *lines, last = (re.findall("<t[dh][^>]*>(.*?)</t", row) for row in re.findall("<tr>.*?</tr>", table))
            column = headings.index("GPU-hours")
            self.assertEqual(last[column], total)
            self.assertEqual(f"{sum(Decimal(line[column].replace(',', '')) for line in lines):,.2f}", total)

    def test_an_award_statement(self):
        dom = self.load_alone(self.page("statement", "--award", "SCI"))
        accounts = self.week.recording.true_seconds("account")
        self.assert_totals(dom, accounts["physics"] + accounts["biology"])
        self.assertEqual(re.findall('<figure \\w+="(.*?)"', dom), ["usage-chart", "burn-down"])

    def test_a_facility_statement(self):
        dom = self.load_alone(self.page("statement"))
        self.assert_totals(dom, self.week.recording.true_seconds())
        self.assertEqual(re.findall('<figure \\w+="(.*?)"', dom), ["usage-chart", "burn-down", "waterfall", "heat-map"])

    def test_a_reconciliation(self):
        dom = self.load_alone(self.page("reconcile"))
        self.assertIn("Every difference is explained", dom)
        self.assertRegex(re.sub("<.*?>", " ", dom), r"Ledger +9,132,270\s+held-job +job 132 +-288,000")

    def test_a_request_would_be_noticed_and_the_policy_stops_it(self):
        image = "http://images.test/logo.png"
        page = self.page("statement").replace("<main>", f'<main><img src="{image}">')
        self.assertIn(image, self.load(re.sub("<meta http-equiv.*?>", "", page))[1])
        self.assertEqual(self.load(page)[1], [PAGE])

"""Factors, bundles, adjustments, narrowed awards and grants, on jobs whose charges are worked out by hand."""

import csv
import json
import random
from collections import Counter
from fractions import Fraction

import harness
from harness import DAY, HOUR, T0

LOW, NODE_FAIL, COMPLETED = 77, 7, 3
NODES = "NodeName=a1 Gres=gpu:a100:64\nNodeName=m1 Gres=gpu:1g.10gb:7,gpu:mig:2\n"
GPU_RATE, CPU_RATE = {"type": "a100", "price": "1.00"}, {"tres": "cpu", "price": "0.02"}
HALF = {"qos": "low", "factor": 0.5, "reason": "Scavenger"}
WAIVER = {"state": "NODE_FAIL", "factor": 0, "reason": "Hardware fault"}
BUNDLE = {"partition": "gpu", "cpus_per_gpu": 8, "memory_per_gpu": "64G"}
AWARD = {"id": "A1", "accounts": ["physics"], "from": "2026-04-01"}
FIRST_DAY, SECOND_DAY = ("--period", "2026-04-01"), ("--period", "2026-04-02")


class ChargingCase(harness.TestCase):
    def new_site(self, **settings):
        site = self.empty_site(inventory=["nodes.conf"], fail_on="error", **settings)
        site.write("nodes.conf", NODES)
        site.db.register(T0, "a1,m1", "cpu=512,gres/gpu=73,gres/gpu:a100=64,gres/gpu:1g.10gb=7,gres/gpu:mig=2")
        site.db.insert("qos_table", id=LOW, name="low", creation_time=1)
        site.db.rolled_to(T0 + 2 * DAY)
        return site

    @staticmethod
    def add(site, job, start, seconds=HOUR, gpus=1, cpus=1, gigabytes=1, kind="a100", **columns):
        gres = f",gres/gpu={gpus},gres/gpu:{kind}={gpus}" if gpus else ""
        return site.db.add_job(job, T0 + start, T0 + start + seconds, "a1" if kind == "a100" else "m1",
                               f"cpu={cpus},mem={gigabytes * 1024},billing={cpus + 10 * gpus}{gres}", **columns)

    @staticmethod
    def by(site, key, *options, figure="cost"):
        return {row[key]: row[figure] for row in site.rows("report", "--by", key, "--cost", *options)}

    def check_evidence(self, site, *options):
        """Returns the folder's `data`, once it has been checked by itself and against the ledger."""
        folder = self.folder() / "evidence"
        site.run("statement", *options, "--evidence", folder)
        site.run("verify", folder)
        return folder / "data"


class Charges(ChargingCase):
    def test_a_discount_a_waiver_and_a_credit(self):
        credit = {"award": "a1", "date": "2026-04-01", "cost": "-0.25", "reason": "Goodwill"}
        site = self.new_site(rates=[GPU_RATE, CPU_RATE], factors=[HALF, WAIVER], awards=[AWARD], adjustments=[credit])
        self.add(site, 1, 0, gpus=2, cpus=4, id_qos=LOW, state=NODE_FAIL)
        self.add(site, 1, 2 * HOUR, gpus=2, cpus=4, id_qos=LOW)
        site.run("run")
        self.assertEqual(self.by(site, "state"), {"COMPLETED": 1.04, "NODE_FAIL": 0})
        charges = [row["charge"] for row in site.rows("explain", "1")]
        self.assertEqual([(charge["list_cost"], charge["cost"]) for charge in charges], [(2.08, 0), (2.08, 1.04)])
        self.assertEqual([line["cost"] for line in charges[0]["lines"]], [2, 0.08, -1.04, -1.04])
        self.assertRegex(site.run("explain", "1").stdout, r"-1\.04  Factor 0 for state NODE_FAIL \(Hardware fault\)")

        statement = site.json("statement", "--award", "A1")
        self.assertEqual([(row["kind"], row["reason"], row["cost"]) for row in statement["bill"]],
                         [("list", None, 4.16), ("factor", "Scavenger", -2.08), ("factor", "Hardware fault", -1.04),
                          ("adjustment", "Goodwill", -0.25)])
        self.assertEqual([statement[key] for key in ("gpu_hours", "list_cost", "cost", "cost_due")],
                         [4, 4.16, 1.04, 0.79])
        terms = json.loads((self.check_evidence(site, "--award", "A1") / "terms.json").read_text())
        self.assertEqual([(rule["factor"], rule["reason"]) for rule in terms["rules"]],
                         [("0.5", "Scavenger"), ("0", "Hardware fault")])
        self.assertIn("for whole jobs", site.run("report", "--by", "type", "--cost", expect=2).stderr)

    def test_a_bundle_charges_for_blocked_gpus(self):
        site = self.new_site(rates=[GPU_RATE], bundles=[BUNDLE])
        self.add(site, 1, 0, cpus=20, gigabytes=100)
        self.add(site, 2, 0, gpus=2, cpus=2, gigabytes=130)
        self.add(site, 3, 0, gpus=2, cpus=16, gigabytes=128)
        self.add(site, 4, 0, cpus=20, partition="other")
        site.run("run")
        self.assertEqual(self.by(site, "job"), {1: 3, 2: 3, 3: 2, 4: 1})
        self.assertEqual(self.by(site, "job", figure="gpu_seconds"), {1: HOUR, 2: 2 * HOUR, 3: 2 * HOUR, 4: HOUR})
        self.assertEqual(self.by(site, "node"), {"a1": 9})
        self.assertEqual([(row["kind"], row["gpu_hours"], row["cost"]) for row in site.json("statement")["bill"]],
                         [("list", 6, 6), ("bundle", 3, 3)])
        self.assertEqual([[(line["kind"], line["cost"]) for line in site.rows("explain", job)[0]["charge"]["lines"]]
                          for job in "13"], [[("list", 1), ("bundle", 2)], [("list", 2)]])
        self.check_evidence(site)

    def test_jobs_without_gpus_pay_for_cpus_memory_and_billing(self):
        rates = [CPU_RATE, {"tres": "mem", "price": "0.01"}, {"tres": "billing", "price": "0.1"}]
        site = self.new_site(cpu_jobs=True, rates=rates, bundles=[BUNDLE])
        key = self.add(site, 1, 0, seconds=2 * HOUR, gpus=0, cpus=10, gigabytes=3, time_suspended=HOUR)
        site.db.insert("{cluster}_suspend_table", job_db_inx=key, id_assoc=1, time_start=T0 + 600,
                       time_end=T0 + 600 + HOUR)
        site.run("run")
        # Ten CPUs for the hour in which it ran; 3 GiB and ten billing units for both hours.
        self.assertEqual(self.by(site, "job"), {1: 2.26})
        self.assertEqual(site.rows("explain", "1")[0]["charge"]["cost"], 2.26)
        site.run("close", *FIRST_DAY, "--reason", "test")
        self.assertEqual({row["gres"]: row["cost"] for row in site.json("statement", *FIRST_DAY)["charges"]},
                         {"cpu": 0.2, "mem": 0.06, "billing": 2})
        self.check_evidence(site, *FIRST_DAY)

    def test_a_rule_that_matches_nothing_is_named(self):
        site = self.new_site(rates=[GPU_RATE],
                             factors=[{"qos": "lwo", "factor": 0.5}, WAIVER, {"account": "root", "factor": 2}],
                             awards=[{**AWARD, "wckeys": ["grnat"]}])
        self.add(site, 1, 0, id_qos=LOW)

        def named():
            site.run("run")
            return sorted(row["subject"] for row in site.rows("findings", "--id", "rule-matches-nothing"))
        self.assertEqual(named(), ["Award A1 for wckey grnat and account physics", "Factor 0.5 for qos lwo"])
        self.assertIn("Factor 0.5 for qos lwo", " ".join(site.json("statement")["method"]))
        site.configure(factors=[HALF], awards=None)
        self.assertEqual(named(), [])


class Bounds(ChargingCase):
    def test_a_factor_scales_the_bounds_of_an_estimated_cost(self):
        site = self.empty_site(inventory=["nodes.conf"],
                               rates=[{"type": "a100", "price": 4}, {"type": "t4", "price": 1}],
                               factors=[{"account": "physics", "factor": 0.5}])
        site.write("nodes.conf", "NodeName=a1 Gres=gpu:a100:4,gpu:t4:4\n")
        site.db.register(T0, "a1", "cpu=8,gres/gpu=8")
        site.db.add_job(1, T0, T0 + HOUR, "a1", "gres/gpu=2")
        site.db.add_job(2, T0 + HOUR, T0 + 2 * HOUR, "a1", "gres/gpu=1", account="arts")
        site.db.rolled_to(T0 + DAY)
        site.run("run")
        statement = site.json("statement")
        self.assertEqual((statement["cost_min"], statement["cost_max"]), (2, 8))
        self.check_evidence(site)


class Awards(ChargingCase):
    def test_awards_share_an_account(self):
        site = self.new_site(rates=[GPU_RATE], awards=[
            {"id": "WIDE", "accounts": ["physics"], "funder": "F", "pi": "user1",
             "labels": {"Field_of science": "Optics"}},
            {"id": "KEY", "accounts": ["root"], "wckeys": ["user1-thesis"], "funder": "F", "pi": "Some Name"},
            {"id": "NOTE", "accounts": ["physics"], "comments": ["Grant 7, phase 2"], "last_day": "2026-04-01"}])
        self.add(site, 1, 0)
        self.add(site, 2, 0, gpus=2, wckey="*user1-thesis")
        self.add(site, 3, DAY - HOUR, seconds=2 * HOUR, gpus=4, wckey="user1-thesis", derived_es="grant 7, phase 2")
        self.add(site, 4, 0, gpus=8, account="arts")
        site.run("run")
        self.assertEqual(self.by(site, "award"), {"WIDE": 1, "KEY": 6, "NOTE": 4, None: 8})
        self.assertEqual(self.by(site, "wckey"), {"user1-thesis": 10, None: 9})
        self.assertEqual(self.by(site, "funder"), {"F": 7, None: 12})
        self.assertEqual(self.by(site, "pi"), {"user1": 1, "Some Name": 6, None: 12})
        self.assertEqual(self.by(site, "label:field of science"), {"Optics": 1, None: 18})
        self.assertIn("field of science", site.run("report", "--by", "label:feild", expect=2).stderr)
        statement = site.json("statement")
        self.assertEqual({row["label"]: row["cost"] for row in statement["by_label:field of science"]},
                         {"Optics": 1, None: 18})
        self.assertIn("Some usage is unassigned, since no award claims it: 8.00 GPU-hours, a cost of 8.00.",
                      statement["cautions"])

        hidden = site.run("report", "--by", "wckey,pi", "--pseudonyms", "--format", "csv").stdout
        self.assertNotRegex(hidden, "user1|Some Name")
        self.assertEqual(len(hidden.splitlines()), 5)
        for path in self.check_evidence(site, "--pseudonyms").rglob("*.*"):
            self.assertNotRegex(path.read_text(), "(?i)user1|phase 2", path)

    def test_slices_draw_their_share_of_a_card(self):
        site = self.new_site(awards=[{**AWARD, "gpu_hours": 10}, {"id": "B", "accounts": ["arts"], "gpu_hours": 10}])
        self.add(site, 1, 0, seconds=7 * HOUR, kind="1g.10gb")
        self.add(site, 2, DAY, kind="mig", account="arts")
        site.run("run")
        statement = site.json("statement", "--award", "A1", *FIRST_DAY)
        self.assertEqual((statement["gpu_hours"], statement["whole_card_hours"]), (7, 1))
        self.assertEqual([(row["used"], row["used_gpu_seconds"], row["closing_balance"])
                          for row in statement["grants"]], [(1, HOUR, 9)])
        # One card-hour of 24 hours of 64 cards, 7 sevenths, and two instances that count as whole.
        self.assertIn('id="utilisation">0.1%', site.run("statement", *FIRST_DAY, "--format", "html").stdout)
        unknown = site.json("statement", "--award", "B")
        self.assertEqual(unknown["grants"][0]["used"], 1)
        self.assertIn("grant of B may therefore be too high", " ".join(unknown["cautions"]))

    def test_balances_carry_on_and_are_frozen(self):
        credits = [{"award": "A1", "date": f"2026-04-0{day}", "cost": -day} for day in (1, 2)]
        site = self.new_site(rates=[{**GPU_RATE, "weight": 4}], factors=[HALF], bundles=[BUNDLE], adjustments=credits,
                             awards=[{**AWARD, "budget": 100, "labels": {"field": "Physics"}},
                                     {"id": "B", "accounts": ["arts"], "weighted_hours": 50, "qos": "low"}])
        self.add(site, 1, 0, gpus=10)
        self.add(site, 2, DAY, gpus=20, cpus=320, id_qos=LOW)
        self.add(site, 3, DAY, gpus=5, id_qos=LOW, account="arts")
        site.run("run")
        keys = ("unit", "opening_balance", "used", "adjustments", "closing_balance", "runs_out")
        before = site.json("statement", *SECOND_DAY)
        # 73 at 20 a day lasts 3.65 days from the end of 2 April, and 40 at 10 a day lasts four.
        self.assertEqual([tuple(row[key] for key in keys) for row in before["grants"]],
                         [("budget", 91, 20, -2, 73, "2026-04-06"), ("weighted_hours", 50, 10, 0, 40, "2026-04-06")])
        site.run("close", *SECOND_DAY, "--reason", "test")
        self.check_evidence(site, *SECOND_DAY)
        site.configure(adjustments=None)
        self.assertIn("other adjustments", " ".join(site.json("statement", *SECOND_DAY)["cautions"]))
        site.configure(factors=None, bundles=None, awards=None, rates=None)
        after = site.json("statement", *SECOND_DAY)
        for key in ("grants", "bill", "charges", "by_award", "by_label:field", "cost_due"):
            self.assertEqual(after[key], before[key], key)
        self.assertEqual(site.rows("explain", "2")[0]["charge"]["cost"], 20)

    def test_a_budget_that_was_used_in_another_currency_has_no_balance(self):
        site = self.new_site(currency="EUR", rates=[GPU_RATE], awards=[
            {**AWARD, "budget": 100}, {"id": "HOURS", "accounts": ["arts"], "gpu_hours": 100},
            {"id": "LATER", "accounts": ["ml"], "from": "2026-04-02", "budget": 100}])
        self.add(site, 1, 0)
        self.add(site, 2, DAY)
        site.run("run")
        site.run("close", *FIRST_DAY, "--reason", "test")

        def cautions(day):
            return [text for text in site.json("statement", *day)["cautions"] if "not converted" in text]

        self.assertEqual(cautions(SECOND_DAY), [])
        site.configure(currency="USD")
        self.assertEqual(cautions(FIRST_DAY), [])
        self.assertRegex(" ".join(cautions(SECOND_DAY)), "period of A1 was closed in another currency than USD")
        self.assertEqual([row["award"] for row in site.json("statement", *SECOND_DAY)["grants"]], ["HOURS", "LATER"])
        site.configure(awards=[{**AWARD, "budget": "0.01"}])
        site.run("run")
        self.assertNotIn("grant-used-up", site.run("findings", "--all").stdout)
        site.run("close", *SECOND_DAY, "--reason", "test")
        self.assertEqual(len(cautions(SECOND_DAY)), 1)

    def test_a_correction_is_shown_only_to_the_award_of_its_job(self):
        site = self.new_site(awards=[AWARD, {"id": "KEY", "accounts": ["physics"], "wckeys": ["thesis"]},
                                     {"id": "IDLE", "accounts": ["physics"], "wckeys": ["other"]}])
        self.add(site, 1, 0)
        site.run("run")
        site.run("close", *FIRST_DAY, "--reason", "test")
        self.add(site, 2, HOUR)
        self.add(site, 3, HOUR, wckey="thesis")
        site.run("run")
        for scope, jobs in (((), ["2", "3"]), (("--award", "A1"), ["2"]), (("--award", "KEY"), ["3"]),
                            (("--award", "IDLE"), [])):
            corrections = site.json("statement", *FIRST_DAY, *scope)["corrections"]
            self.assertEqual(sorted(row["job"] for row in corrections), jobs, scope)

    def test_many_grants_have_their_balances_without_charts(self):
        site = self.new_site(awards=[{"id": f"A{number}", "accounts": [f"lab{number}"], "gpu_hours": 100}
                                     for number in range(1, 7)])
        for number in range(1, 7):
            self.add(site, number, DAY - HOUR, seconds=3 * HOUR, gpus=number, account=f"lab{number}")
        site.run("run")
        self.assertEqual([(row["opening_balance"], row["closing_balance"])
                          for row in site.json("statement", *SECOND_DAY)["grants"]],
                         [(100 - number, 100 - 3 * number) for number in range(1, 7)])

    def test_passing_90_and_100_percent_is_news_once(self):
        site = self.new_site(awards=[{**AWARD, "gpu_hours": 20}])
        site.configure(fail_on="warning")
        news = []
        for job, gpus in enumerate((17, 1, 1, 1, 1), start=1):
            self.add(site, job, (job + 1) * DAY, gpus=gpus)
            site.db.rolled_to(T0 + (job + 2) * DAY)
            with site.start("run", "--quiet") as run:
                said = "".join(run.communicate())
            news.append([kind for kind in ("grant-nearly-used", "grant-used-up") if kind in said])
        self.assertEqual(news, [[], ["grant-nearly-used"], [], ["grant-used-up"], []])


class Property(ChargingCase):
    """Random jobs under random rules, against a sum of fractions that shares nothing with the program."""

    START, SPAN = 28 * DAY, 4 * DAY  # it crosses the end of April
    TRAITS = {"account": ("physics", "arts", "ml"), "partition": ("gpu", "condo"), "wckey": ("x", "y"),
              "qos": ("normal", "low"),
              "state": ("COMPLETED", "NODE_FAIL")}

    def exact_cost(self, job, prices, factors, bundle):
        blocked = max(job["gpus"], -(-job["cpus"] // bundle["cpus_per_gpu"]), -(-job["gigabytes"] // 64))
        gpus = blocked if job["partition"] == "gpu" else job["gpus"]
        hourly = gpus * prices[0] + job["cpus"] * prices[1] + job["gigabytes"] * prices[2]
        cost, change = Fraction(0), 29 * DAY
        for start, end in ((job["start"], min(job["end"], change)), (max(job["start"], change), job["end"])):
            part = hourly * Fraction(max(end - start, 0), HOUR)
            for rule in factors:
                if all(job[key] == rule[key]
                       for key in self.TRAITS if key in rule) and ("from" not in rule or start >= change):
                    part *= Fraction(rule["factor"])
            cost += part
        return cost

    def test_every_division_has_the_same_exact_total(self):
        dice = random.Random(15)
        site = self.new_site()
        site.db.rolled_to(T0 + self.START + self.SPAN)
        jobs = {}
        for number in range(1, 41):
            start = self.START + dice.randrange(self.SPAN - DAY)
            job = jobs[number] = {"start": start, "end": start + dice.randint(1, DAY), "gpus": dice.randint(1, 3),
                                  "cpus": dice.randint(1, 40),
                                  "gigabytes": dice.randint(1, 300),
                                  **{key: dice.choice(names) for key, names in self.TRAITS.items()}}
            self.add(site, number, start, job["end"] - start, id_qos=LOW if job["qos"] == "low" else 1,
                     state=NODE_FAIL if job["state"] == "NODE_FAIL" else COMPLETED,
                     **{key: job[key] for key in ("gpus", "cpus", "gigabytes", "account", "partition", "wckey")})
        site.run("run")
        seconds = {number: job["gpus"] * (job["end"] - job["start"]) for number, job in jobs.items()}
        for _ in range(4):
            prices = [f"{dice.randrange(10 ** digits) / 10 ** 6:.6f}" for digits in (7, 5, 4)]
            factors = [{"factor": f"{dice.randrange(200) / 100:.2f}", **dice.choice(({}, {"from": "2026-04-30"})),
                        **{key: dice.choice(self.TRAITS[key])
                           for key in dice.sample(sorted(self.TRAITS), dice.randint(1, 2))}} for _ in range(4)]
            bundle = {**BUNDLE, "cpus_per_gpu": dice.randint(1, 16)}
            site.configure(factors=factors, bundles=[bundle],
                           rates=[{"type": "a100", "price": prices[0]}, {"tres": "cpu", "price": prices[1]},
                                  {"tres": "mem", "price": prices[2]}],
                           awards=[{**AWARD, "last_day": "2026-04-30"},
                                   {"id": "X", "accounts": ["physics", "ml"], "wckeys": "x"}])
            exact = {number: self.exact_cost(job, [Fraction(price) for price in prices], factors, bundle) for number,
                     job in jobs.items()}
            cents = int(sum(exact.values()) * 100 + Fraction(1, 2))
            for number, cost in self.by(site, "job").items():
                self.assertLess(abs(cost - exact[number]), 0.01)
            for key in ("job", "account", "month"):
                self.assertEqual(round(100 * sum(self.by(site, key).values())), cents, key)
            self.assertEqual(self.by(site, "job", figure="gpu_seconds"), seconds)
            statement = site.json("statement")
            self.assertEqual([round(100 * statement[key]) for key in ("cost", "cost_min", "cost_max")], [cents] * 3)
            for section in ("by_award", "by_account", "by_month", "charges", "bill"):
                self.assertEqual(round(100 * sum(row["cost"] or 0 for row in statement[section])), cents, section)
        in_lines = Counter()
        with (self.check_evidence(site) / "jobs.csv").open() as file:
            for line in csv.DictReader(file):
                in_lines[int(line["job_id"])] += Fraction(line["cost"])
        for number, cost in exact.items():
            self.assertLess(abs(in_lines[number] - cost), Fraction(1, 10 ** 7))

"""What a run took from its source, in a form that does not depend on the order of reading."""

import harness

NAME = "(SELECT text FROM name WHERE id = {})"
TRES = "(SELECT text FROM tres_set WHERE id = t.tres)"
JOB = "(SELECT db_inx FROM job WHERE id = t.job)"
# For each of the ledger's tables of facts, how to resolve the columns that hold the ledger's own ids.
RESOLVED = {
    "job": {"id": "0", "tres": TRES, "account": NAME.format("account"), "partition_name": NAME.format("partition_name")},
    "step_list": {"job": JOB, "checksum": "0", "steps": "0"},  # they hold ids; the report by step stands in
    "suspension": {"job": JOB},
    "event": {"node": NAME.format("node"), "tres": TRES},
    "reservation": {"tres": TRES},
    "association": {},
    "qos": {},
    "open_key": {},
    "coverage": {},
    "slurm_usage": {"tres": NAME.format("tres")},
}


def fresh_run(site, expect=0, **settings):
    """Runs into a new ledger, and returns its facts and the figures that follow from them."""
    site.ledger = site.folder / f"ledger-{len(list(site.folder.glob('*.db')))}.db"
    site.configure(ledger=site.ledger, **settings)
    site.run("run", expect=expect)
    facts = {"usage": site.rows("report", "--by", "cluster,node,type,account"),
             "steps": site.rows("report", "--by", "job,step,node,type"),
             "balance": site.rows("reconcile", expect=expect),
             "account balance": site.rows("reconcile", "--accounts", expect=expect)}
    for table, resolved in RESOLVED.items():
        columns = [row["name"] for row in site.ledger_sql(f"PRAGMA table_info({table})")]
        selected = ", ".join(f"{resolved.get(column, 't.' + column)} AS `{column}`" for column in columns)
        facts[table] = sorted(site.ledger_sql(f"SELECT {selected} FROM {table} t"), key=repr)
    return facts


class TestCase(harness.TestCase):
    def assert_same_facts(self, got, want):
        self.assertTrue(want["job"] and want["usage"])
        for name, rows in want.items():
            self.assertEqual(len(got[name]), len(rows), name)
            for got_row, row in zip(got[name], rows):
                self.assertEqual(got_row, row, name)

    def assert_refused(self, site, *phrases, code=3):
        message = site.run("run", expect=code).stderr
        for phrase in (*phrases, "hint: "):
            self.assertRegex(message, phrase)
        self.assertNotIn(harness.PASSWORD, message)
        if site.ledger.exists() and site.ledger_sql("SELECT 1 FROM sqlite_master WHERE name = 'job'"):
            self.assertEqual(site.ledger_sql("SELECT id FROM job"), [])

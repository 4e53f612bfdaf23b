"""The inventory's files and commands, and the example configuration, as a run reads them."""

import harness

FORMS = ("scontrol-show-node.txt", "sinfo.txt", "slurm.conf")
NODES = """SELECT node.text AS node, tres_set.text AS gres
             FROM node_description JOIN name AS node ON node.id = node JOIN tres_set ON tres_set.id = gres"""


class Inventory(harness.TestCase):
    def described(self, site, *inventory):
        site.configure(inventory=inventory)
        site.run("run")
        return {row["node"]: row["gres"] for row in site.ledger_sql(NODES)}

    def test_each_form_gives_the_same_nodes(self):
        expected = {**{f"a0{number}": "gres/gpu:a100=4" for number in range(1, 7)},
                    "h1": "gres/gpu:h100=8", "h2": "gres/gpu:h100=8", "cpu1": "", "old1": "gres/gpu=2,gres/mps=200",
                    "gpu504-37": "gres/gpu:gtx1080ti=8", "gpu510-17": "gres/gpu:rtx2080ti=8",
                    "mig1": "gres/gpu:1g.10gb=7,gres/gpu:3g.40gb=2"}
        for name in ("week-22.05", "week-26.05"):
            for forms in (*((form,) for form in FORMS), FORMS[::-1]):
                with self.subTest(name=name, forms=forms):
                    site = self.dump_site(name)
                    shards = "gres/shard=48" if forms == ("slurm.conf",) else "gres/shard:p40=36,gres/shard:rtx=12"
                    self.assertEqual(self.described(site, *map(site.recording.file, forms)),
                                     {**expected, "gpu03": f"gres/gpu:p40=6,gres/gpu:rtx=2,{shards}"})

    def test_commands_and_clusters(self):
        site = self.dump_site()
        site.write("other.conf", "ClusterName=other\nNodeName=x1 Gres=gpu:1\n")
        site.write("renamed.conf", "ClusterName=old\nNodeName=x2 Gres=gpu:2\n")
        nodes = self.described(site, "other.conf", {"file": "renamed.conf", "cluster": "dragon"},
                               {"file": "gone.txt", "cluster": "other"}, {"command": ["echo", "x3", "gpu:3"]})
        self.assertEqual(nodes, {"x2": "gres/gpu=2", "x3": "gres/gpu=3"})

    def test_bad_entries(self):
        site = self.dump_site()
        site.write("old.conf", "NodeName=a01 Gres=gpu:v100:4\n")
        cases = ((["gone.txt"], 2, "gone.txt: No such file"), ([{"command": "false"}], 3, "false"),
                 ([site.recording.file("truth.csv")], 2, "describes no node's GRES"),
                 ([site.recording.inventory, "old.conf"], 2, "old.conf:1: node a01 has gres/gpu:v100=4 here"))
        for inventory, code, message in cases:
            with self.subTest(message):
                site.configure(inventory=inventory)
                self.assertIn(message, site.run("run", expect=code).stderr)

    def test_the_example_configuration_loads(self):
        site = self.dump_site()
        example = (harness.ROOT / "config/gpuledger.yaml").read_text()
        site.write(site.config.name, example.replace("/var/lib/gpuledger/", ""))
        site.run("capture", "-", input="No jobs in the system\n")
        self.assertTrue(site.ledger.exists())

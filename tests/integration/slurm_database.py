"""One slurmdbd database on a throwaway server, and rows written into it by hand."""

import functools
import re

INSERT = re.compile(rb"^INSERT INTO `(\w+)` .*?;$", re.M | re.S)
CHOICE_OF_DATABASE = re.compile(rb"^(CREATE DATABASE|USE) .*$", re.M)
KEPT_WHEN_EMPTY = (b"cluster_table", b"convert_version_table", b"qos_table", b"table_defs_table", b"tres_table")
NO_VAL = 0xFFFFFFFE
RUNNING, COMPLETED, REQUEUED, RESIZING = 1, 3, 1024, 8192
NODE_DOWN = 1
EXTERN, BATCH, INTERACTIVE = -4, -5, -6


def literal(value):
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"
    return f"x'{value.hex()}'" if isinstance(value, bytes) else str(value)


class Database:
    """In SQL and table names, `{cluster}` is the cluster's name. TRES are written by name: "gres/gpu=4,gres/gpu:a100=4".

    The add_ methods take any other column of their table as a keyword. Their rows are sent in one batch by flush(),
    which sql() and Site.run() call.
    """

    def __init__(self, server, recording, empty=False):
        self.server = server
        self.cluster = recording.cluster
        self.name = server.create_database()
        self.pending = []
        dump = CHOICE_OF_DATABASE.sub(b"", recording.bytes(recording.dump.name))
        if empty:
            dump = INSERT.sub(lambda found: found[0] if found[1] in KEPT_WHEN_EMPTY else b"", dump)
            dump += b"\nDELETE FROM tres_table WHERE id > 1000;"
        server.sql(dump, self.name)

    def sql(self, statements):
        """Runs statements as root. Returns the rows as tuples of int, str or None."""
        self.flush()
        return self.server.sql(statements.replace("{cluster}", self.cluster), self.name)

    def flush(self):
        if self.pending:
            # Outside strict mode, a column that was not given takes 0 or ''.
            self.server.sql(";\n".join(["SET sql_mode = ''", *self.pending]), self.name)
            self.pending.clear()

    def insert(self, table, **columns):
        names = ", ".join(f"`{name}`" for name in columns)
        values = ", ".join(literal(value) for value in columns.values())
        self.pending.append(f"INSERT INTO `{table.format(cluster=self.cluster)}` ({names}) VALUES ({values})")

    @functools.cache
    def has_column(self, table, column):
        return bool(self.sql(f"SHOW COLUMNS FROM `{table}` LIKE '{column}'"))

    @functools.cached_property
    def tres_ids(self):
        return dict(self.sql("SELECT concat_ws('/', type, nullif(name, '')), id FROM tres_table"))

    def add_tres(self, name):
        """Tracks a TRES such as "gres/gpu:a100", unless it is tracked. Returns its id."""
        if name not in self.tres_ids:
            self.tres_ids[name] = max(1000, *self.tres_ids.values()) + 1
            kind, _, detail = name.partition("/")
            self.insert("tres_table", creation_time=1, id=self.tres_ids[name], type=kind, name=detail)
        return self.tres_ids[name]

    def tres(self, text):
        """A TRES string by id, as slurmdbd stores it. Tracks every name in it."""
        pairs = (item.split("=") for item in text.split(",") if item)
        return ",".join(f"{self.add_tres(name)}={count}" for name, count in pairs)

    @functools.cached_property
    def associations(self):
        rows = self.sql("SELECT acct, user, id_assoc FROM {cluster}_assoc_table")
        return {(account, user): number for account, user, number in rows}

    def add_association(self, account, user="", parent="root", **columns):
        """Adds an account under `parent`, or a user of it, with whatever is missing above. Returns its id."""
        if (account, user) in self.associations:
            return self.associations[account, user]
        if user:
            above = self.add_association(account, parent=parent)
        else:
            above = 0 if account == "root" else self.add_association(parent)
        number = self.associations[account, user] = max([0, *self.associations.values()]) + 1
        self.insert("{cluster}_assoc_table", **{"creation_time": 1, "id_assoc": number, "acct": account, "user": user,
                                                "parent_acct": parent if above and not user else "", **columns})
        self._place_in_tree(number, above, f"0-{user}/" if user else f"{account}/" if above else "/")
        return number

    def _place_in_tree(self, number, above, segment):
        table = f"{self.cluster}_assoc_table"
        if self.has_column(table, "lineage"):
            self.pending += [f"SET @path = coalesce((SELECT lineage FROM {table} WHERE id_assoc = {above}), '')",
                             f"UPDATE {table} SET id_parent = {above}, lineage = concat(@path, {literal(segment)})"
                             f" WHERE id_assoc = {number}"]
        if self.has_column(table, "lft"):
            self.pending += [f"SET @at = coalesce((SELECT rgt FROM {table} WHERE id_assoc = {above}), 1)",
                             f"UPDATE {table} SET lft = lft + 2 * (lft > @at), rgt = rgt + 2 * (rgt >= @at)",
                             f"UPDATE {table} SET lft = @at, rgt = @at + 1 WHERE id_assoc = {number}"]

    def register(self, start, nodes, tres, end=0):
        """The cluster's registration: its host list and its total TRES."""
        self.add_event("", start, end, tres, state=0, cluster_nodes=nodes, reason="Cluster Registered TRES")

    def add_event(self, node, start, end, tres, state=NODE_DOWN, **columns):
        self.insert("{cluster}_event_table", node_name=node, time_start=start, time_end=end, tres=self.tres(tres),
                    state=state, **columns)

    def add_job(self, job_id, start, end, nodes, tres, account="physics", user="user1", **columns):
        """An `end` of 0 is still running. Returns job_db_inx, which counts up unless given."""
        if "job_db_inx" not in columns:
            columns["job_db_inx"] = self.last_key = self.last_key + 1
        row = {"id_job": job_id, "time_submit": start, "time_eligible": start, "time_start": start, "time_end": end,
               "mod_time": end or start, "state": COMPLETED if end else RUNNING, "nodelist": nodes,
               "nodes_alloc": count_hosts(nodes), "tres_alloc": self.tres(tres), "account": account,
               "id_assoc": self.add_association(account, user), "id_user": 2000, "id_group": 2000, "id_qos": 1,
               "partition": "gpu", "job_name": "job", "cpus_req": 1, "timelimit": 0xFFFFFFFF}
        modern = self.has_column("{cluster}_job_table", "het_job_offset")
        row["het_job_offset" if modern else "pack_job_offset"] = NO_VAL
        self.insert("{cluster}_job_table", **{**row, "tres_req": row["tres_alloc"], **columns})
        return columns["job_db_inx"]

    @functools.cached_property
    def last_key(self):
        return self.sql("SELECT coalesce(max(job_db_inx), 0) FROM {cluster}_job_table")[0][0]

    def add_step(self, key, step, start, end, nodes, tres="", **columns):
        """`key` is add_job()'s result; `step` a number, BATCH, EXTERN or INTERACTIVE, stored as the schema would."""
        name = {BATCH: "batch", EXTERN: "extern", INTERACTIVE: "interactive"}.get(step, "srun")
        if not self.has_column("{cluster}_step_table", "step_het_comp"):
            step = {BATCH: -2, EXTERN: -1}.get(step, step)
        row = {"job_db_inx": key, "id_step": step, "step_name": name, "time_start": start, "time_end": end,
               "nodelist": nodes, "nodes_alloc": count_hosts(nodes), "tres_alloc": self.tres(tres),
               "state": COMPLETED if end else RUNNING, "task_cnt": 1}
        self.insert("{cluster}_step_table", **{**row, **columns})

    def rolled_to(self, hours, days=None, months=None):
        """Sets last_ran_table, and so the horizon. It writes no usage rows."""
        self.pending.append(f"DELETE FROM {self.cluster}_last_ran_table")
        self.insert("{cluster}_last_ran_table", hourly_rollup=hours, daily_rollup=hours if days is None else days,
                    monthly_rollup=hours if months is None else months)


def count_hosts(nodes):
    """Of a plain host list such as "a[01-03,07],b1". Pass nodes_alloc for anything stranger."""
    total = 0
    for ranges in re.findall(r"[^,\[]+(?:\[([\d,-]+)\][^,]*)?", nodes or ""):
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", ranges or "0"):
            total += max(1, int(last or first) - int(first) + 1)
    return min(total, NO_VAL)

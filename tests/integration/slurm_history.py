"""What happens to slurmdbd's database over the years: nights pass, and it is purged, restored, rebuilt or renamed."""

from harness import HOUR
from slurm_database import COMPLETED, RUNNING
from slurm_rollup import midnights, roll_up

JOBS = "job", "step", "suspend"
NODES = "event", "resv"
USAGE = tuple(f"{kind}_{grain}" for kind in ("usage", "assoc_usage") for grain in ("hour", "day", "month"))
TABLES = *JOBS, *NODES, *USAGE
# The first protocol versions that purge by end, and that flag what they archive and have keys made from the clock.
RELEASE_23_02, RELEASE_24_11 = 9984, 10752


def live(table):
    return f"{{cluster}}_{table}_table"


def copy_cluster(db, name, created):
    """Adds a cluster with a copy of every row of the present one."""
    tables = [table.removeprefix(db.cluster) for table, in db.sql("SHOW TABLES LIKE '{cluster}\\_%\\_table'")]
    db.sql("".join(f"CREATE TABLE {name}{table} LIKE {{cluster}}{table};"
                   f"INSERT INTO {name}{table} SELECT * FROM {{cluster}}{table};" for table in tables) + f"""
        CREATE TEMPORARY TABLE copy SELECT * FROM cluster_table WHERE name = '{{cluster}}';
        UPDATE copy SET name = '{name}', creation_time = {created};
        INSERT INTO cluster_table SELECT * FROM copy""")


def rename_cluster(db, name):
    """Slurm has no command for this, so sites rename the tables."""
    tables = [table.removeprefix(db.cluster) for table, in db.sql("SHOW TABLES LIKE '{cluster}\\_%\\_table'")]
    db.sql("RENAME TABLE " + ", ".join(f"{{cluster}}{table} TO {name}{table}" for table in tables)
           + f"; UPDATE cluster_table SET name = '{name}' WHERE name = '{{cluster}}'")
    db.cluster = name


class History:
    """Takes over a site's recording. The database is whole at first; rewind() empties it, and advance() plays it.

    Tables beside slurmdbd's hold the rows that are still to come, the archives and the backup.
    """

    def __init__(self, site):
        self.db, self.recording = site.db, site.recording
        self.now = self.recording.end
        self.midnights = list(midnights(self.recording.timezone, self.recording.start, self.recording.end))
        (self.release,), = self.db.sql("SELECT rpc_version FROM cluster_table WHERE name = '{cluster}'")
        self.backed_up_at = None
        self.follows_recording = True  # else the recorded usage rows no longer apply, and are worked out
        self.each(TABLES, lambda table: f"CREATE TABLE archive_{table} SELECT * FROM {live(table)} LIMIT 0")

    def each(self, tables, statement):
        self.db.sql(";\n".join(map(statement, tables)))

    def rewind(self):
        self.each(TABLES, lambda table: f"CREATE TABLE coming_{table} SELECT * FROM {live(table)};"
                                        f"DELETE FROM {live(table)}")
        self.now = 0
        return self

    def advance(self, time):
        """Writes what slurmdbd wrote up to a few seconds after `time`, which is on the hour."""
        since, self.now = self.now, time
        self._send((*JOBS, *NODES), since)
        if not self.follows_recording:
            roll_up(self.db, self.recording.timezone, since, time)
            return
        self.db.rolled_to(time)

        def usage(table):
            due = (f"time_start >= {since} AND time_start < {time}" if table.endswith("hour")
                   else f"creation_time > {since + 60} AND creation_time <= {time + 60}")
            return self._through_scratch(table, due, f"creation_time = least(creation_time, {time + 5})",
                                         f"mod_time = creation_time WHERE mod_time > {time + 60}")
        self.each(USAGE, usage)

    def _through_scratch(self, table, chosen, *updates):
        return ";\n".join([f"CREATE OR REPLACE TEMPORARY TABLE scratch SELECT * FROM coming_{table} WHERE {chosen}",
                           *(f"UPDATE scratch SET {update}" for update in updates),
                           f"REPLACE INTO {live(table)} SELECT * FROM scratch"])

    def _send(self, tables, since):
        """Writes the rows that have changed after `since`, as they are now."""
        now = self.now

        def changed(*columns):
            return " OR ".join(f"{column} BETWEEN {since + 1} AND {now}" for column in columns)

        def rows(table):
            if table == "resv":
                return self._through_scratch(table, changed("time_start"))
            if table != "job":
                return self._through_scratch(table, changed("time_start", "time_end"),
                                             f"time_end = 0 WHERE time_end > {now}")
            return self._through_scratch(
                table, f"time_submit <= {now} AND ({changed('time_submit', 'time_start', 'time_end')})",
                f"time_start = 0, time_end = 0, state = 0, tres_alloc = '', nodelist = 'None assigned'"
                f" WHERE time_start > {now}",
                f"time_end = 0, state = {RUNNING} WHERE time_end > {now}",
                f"mod_time = greatest(time_submit, time_start, time_end) WHERE mod_time > {now}")
        self.each(tables, rows)

    def _purge_column(self, table):
        if self.release >= RELEASE_23_02:
            return "mod_time" if table in USAGE else "time_end"
        return "time_submit" if table == "job" else "time_start"

    def purge(self, before, tables=(*JOBS, *NODES)):
        """Moves old rows to the archives, by the column that the recording's release goes by."""
        def statements(table):
            old = f"{self._purge_column(table)} < {before}" + ("" if table in USAGE else " AND time_end != 0")
            flag = ""
            if self.release >= RELEASE_24_11:
                # It flags the old rows, and then takes every row that has the flag.
                flag = f"UPDATE {live(table)} SET deleted = 1 WHERE {old}; SET @any = row_count();"
                old = f"({old}) OR (deleted = 1 AND @any > 0)"
            return (f"{flag} INSERT INTO archive_{table} SELECT * FROM {live(table)} WHERE {old};"
                    f"DELETE FROM {live(table)} WHERE {old}")
        self.each(tables, statements)

    def load(self, start=0, end=2**40, tables=TABLES):
        """`sacctmgr archive load` of the rows of that time. They keep their keys and mod_time; nothing is rolled."""
        def statements(table):
            column = "time_start" if table in USAGE else self._purge_column(table)
            chosen = f"FROM archive_{table} WHERE {column} >= {start} AND {column} < {end}"
            return f"INSERT IGNORE INTO {live(table)} SELECT * {chosen}; DELETE {chosen}"
        self.each(tables, statements)

    def back_up(self):
        self.each(TABLES, lambda table: f"CREATE OR REPLACE TABLE backup_{table} SELECT * FROM {live(table)};"
                                        f"CREATE OR REPLACE TABLE backup_archive_{table} SELECT * FROM archive_{table}")
        self.backed_up_at = self.now

    def restore(self):
        """Puts the backup in place. Call resume() before advance()."""
        self.each(TABLES, lambda table: f"""
            DELETE FROM {live(table)}; INSERT INTO {live(table)} SELECT * FROM backup_{table};
            DELETE FROM archive_{table}; INSERT INTO archive_{table} SELECT * FROM backup_archive_{table}""")
        self.db.rolled_to(self.backed_up_at)

    def resume(self):
        """slurmctld sends its unfinished jobs again, and slurmdbd rolls up the time since the backup.

        Jobs that ended in that time are lost, or stay open for ever. Events and reservations are not lost.
        """
        self._send(NODES, self.backed_up_at)
        self._send_unfinished_jobs()
        roll_up(self.db, self.recording.timezone, self.backed_up_at, self.now)
        self.backed_up_at = None

    def rebuild(self):
        """Starts again with empty tables and a cluster that was created just now."""
        self.each(TABLES, lambda table: f"DELETE FROM {live(table)}; DELETE FROM archive_{table}")
        self.db.sql(f"""UPDATE cluster_table SET creation_time = {self.now} WHERE name = '{{cluster}}';
                        UPDATE coming_event SET time_start = greatest(time_start, {self.now})
                         WHERE time_end = 0 OR time_end > {self.now}""")
        self._send(["event"], self.now - 1)
        self._send_unfinished_jobs()

    def _send_unfinished_jobs(self):
        self.follows_recording = False
        ended = f"SELECT job_db_inx FROM coming_job WHERE time_end BETWEEN 1 AND {self.now}"
        self.each(reversed(JOBS), lambda table: f"DELETE FROM coming_{table} WHERE job_db_inx IN ({ended})")
        if self.release < RELEASE_24_11:
            # The key is a counter, which went back with the database.
            self.db.sql(f"""
                SET @last = greatest((SELECT coalesce(max(job_db_inx), 0) FROM {live("job")}),
                                     (SELECT coalesce(max(job_db_inx), 0) FROM archive_job));
                CREATE TEMPORARY TABLE new_key
                SELECT job_db_inx AS old, @last + row_number() OVER (ORDER BY job_db_inx) AS new FROM coming_job
                 WHERE (id_job, time_submit) NOT IN (SELECT id_job, time_submit FROM {live("job")});""" + "".join(
                f"UPDATE coming_{table} JOIN new_key ON job_db_inx = old SET job_db_inx = new;" for table in JOBS))
        self._send(["job"], 0)

    def fix_runaways(self):
        """`sacctmgr show runawayjobs` ends the open rows that slurmctld does not know, and all is rolled again."""
        self.db.sql(f"""
            UPDATE {live("job")} SET time_end = greatest(time_start, time_eligible, time_submit), state = {COMPLETED}
             WHERE time_end = 0 AND (id_job, time_submit) NOT IN (SELECT id_job, time_submit FROM coming_job)""")
        self.each([table for table in USAGE if table.startswith("assoc")], lambda table: f"DELETE FROM {live(table)}")
        roll_up(self.db, self.recording.timezone, self.recording.start - HOUR, self.now)

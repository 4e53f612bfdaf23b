"""Everything that a ledger says, in a form that does not depend on the order in which it was filled."""

NAME = "(SELECT text FROM name WHERE id = {})".format
QUERIES = {
    "holdings": f"""SELECT db_inx, began, time_end, gres, {NAME('node')} AS node, {NAME('type')} AS type, basis, count,
                           count_min, count_max, node_min, node_max, type_min, type_max
                      FROM holding JOIN job ON job.id = holding.job ORDER BY db_inx, position""",
    "steps": "SELECT db_inx FROM step_list JOIN job ON id = job ORDER BY 1",
    "sums": f"""SELECT day, {NAME('node')} AS n, gres, {NAME('type')} AS t, seconds, seconds_min, seconds_max
                  FROM node_day ORDER BY 1, 2, 3, 4""",
    "down": f"SELECT day, {NAME('node')} AS n, hours FROM down_day ORDER BY 1, 2",
    "hours": f"""SELECT hour, {NAME('tres')} AS t, ledger_allocated, ledger_down, ledger_reported, stored_allocated,
                        stored_reported FROM balance_hour ORDER BY 1, 2""",
    "causes": f"""SELECT hour, {NAME('tres')} AS t, {NAME('cause')} AS c, subject, allocated, down, idle, reported
                    FROM balance_cause ORDER BY 1, 2, 3, 4""",
    "coverage": "SELECT time_from, time_to FROM coverage ORDER BY 1",
}


def figures(site):
    return {name: site.ledger_sql(query) for name, query in QUERIES.items()}


def remove_ledger(site):
    for path in site.folder.glob(site.ledger.name + "*"):
        path.unlink()


def finding_ids(site, *options, expect=0):
    return {row["id"] for row in site.rows("findings", *options, expect=expect)}


def fill(site, jobs, start, spacing=10):
    """`jobs` one-GPU jobs of 5 s on node a1, each with a batch step."""
    site.db.register(start, "a1", "gres/gpu=4")
    site.db.rolled_to(start)
    association, tres = site.db.add_association("physics", "user1"), site.db.tres("gres/gpu=1")
    began = f"{start} + {spacing} * seq"
    site.sql(f"""SET sql_mode = '';
        INSERT INTO {{cluster}}_job_table (job_db_inx, id_job, id_assoc, account, state, nodelist, nodes_alloc,
                                           tres_alloc, time_submit, time_eligible, time_start, time_end, mod_time)
        SELECT seq, seq, {association}, 'physics', 3, 'a1', 1, '{tres}', {began}, {began}, {began}, {began} + 5,
               {began} + 5 FROM seq_1_to_{jobs};
        INSERT INTO {{cluster}}_step_table (job_db_inx, id_step, nodelist, tres_alloc, time_start, time_end)
        SELECT seq, -5, 'a1', '{tres}', {began}, {began} + 5 FROM seq_1_to_{jobs}""")

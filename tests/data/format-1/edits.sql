-- Edits of the recording week-22.05. With all of them, it is the source as the ledger's last run found it.

-- No job in the closed days lasts over a day, so add one that crosses all three periods. It has no eligible time, as
-- after `scontrol hold`, which explains why slurmdbd's sums lack it.
CREATE TEMPORARY TABLE long_job SELECT * FROM dragon_job_table WHERE id_job = 6;
UPDATE long_job
   SET job_db_inx = 425, id_job = 300, nodelist = 'gpu510-17', tres_alloc = '1=1,2=1000,4=1,5=1,1001=1,1005=1',
       time_eligible = 0, time_submit = 1774612800, time_start = 1774612800, time_end = 1774800000,
       mod_time = 1774800000, timelimit = 4320;
INSERT INTO dragon_job_table SELECT * FROM long_job;

-- The recording has no wckeys or comments, and its billing equals its CPUs. Format 1 stores none of the three.
UPDATE dragon_job_table SET wckey = concat('grant-', id_job % 4) WHERE id_job % 3 = 0;
UPDATE dragon_job_table SET derived_es = concat('project ', id_job) WHERE id_job % 5 = 0;
UPDATE dragon_job_table SET derived_es = 'Zoë''s run, "final";\n5=9' WHERE id_job = 104;
UPDATE dragon_job_table
   SET tres_alloc = regexp_replace(tres_alloc, ',5=[0-9]+', concat(',5=', 1000 + id_job)),
       tres_req = regexp_replace(tres_req, ',5=[0-9]+', concat(',5=', 500 + id_job))
 WHERE id_job % 2 = 0;

-- Jobs without billing, without a request, and with a request that names no GPU.
UPDATE dragon_job_table
   SET tres_alloc = regexp_replace(tres_alloc, ',5=[0-9]+', ''), tres_req = regexp_replace(tres_req, ',5=[0-9]+', '')
 WHERE id_job % 7 = 0;
UPDATE dragon_job_table SET tres_req = '' WHERE id_job % 31 = 0;
UPDATE dragon_job_table SET tres_req = '1=3,2=4096,4=1,5=17' WHERE id_job % 37 = 0;

-- After the closes:

-- Job 50 held 6 GPUs on a closed day. Its new end gives a revision, corrections and an unexplained difference.
UPDATE dragon_job_table SET time_end = time_end - 100 WHERE id_job = 50;

-- slurmdbd purges the jobs that ended before noon on the first day, with their steps.
DELETE FROM dragon_job_table WHERE time_end BETWEEN 1 AND 1774609199;
DELETE FROM dragon_step_table WHERE job_db_inx NOT IN (SELECT job_db_inx FROM dragon_job_table);

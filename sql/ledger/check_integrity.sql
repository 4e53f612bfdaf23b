-- One line for each fault in the file, or in how its tables refer to each other.
SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
UNION ALL
SELECT 'holdings belong to job row ' || job || ', which is missing'
  FROM (SELECT DISTINCT job FROM holding) WHERE job NOT IN (SELECT id FROM job)
UNION ALL
SELECT 'steps belong to job row ' || job || ', which is missing'
  FROM step_list WHERE job NOT IN (SELECT id FROM job)
UNION ALL
SELECT 'closed jobs belong to close ' || closing || ', which is missing'
  FROM (SELECT DISTINCT closing FROM closed_job) WHERE closing NOT IN (SELECT id FROM closing)
UNION ALL
SELECT 'slurmdbd''s sum for association ' || association || ' at ' || datetime(time_start, 'unixepoch') ||
       ' UTC is not as a run wrote it'
  FROM slurm_account_usage WHERE checksum != (time_start + association + tres + mod_time + allocated % 127) % 127
LIMIT 20;

-- One line for each fault in the file, or in how its tables refer to each other.
SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
UNION ALL
SELECT 'holdings belong to job row ' || job || ', which is missing'
  FROM (SELECT DISTINCT job FROM holding) WHERE job NOT IN (SELECT id FROM job)
UNION ALL
SELECT 'steps belong to job row ' || job || ', which is missing'
  FROM (SELECT DISTINCT job FROM step) WHERE job NOT IN (SELECT id FROM job)
UNION ALL
SELECT 'closed jobs belong to close ' || closing || ', which is missing'
  FROM (SELECT DISTINCT closing FROM closed_job) WHERE closing NOT IN (SELECT id FROM closing)
LIMIT 20;

-- Before Slurm tracked a GPU TRES, nothing is known of GPU use.
SELECT min(time) FROM (
    SELECT min(time_start) AS time
      FROM event JOIN tres_set ON tres_set.id = event.tres
     WHERE cluster = :cluster AND node = 0 AND state = 0 AND tres_set.text != ''
    UNION ALL
    SELECT * FROM (SELECT began
                     FROM job CROSS JOIN tres_set ON tres_set.id = job.tres
                    WHERE cluster = :cluster AND tres_set.text != ''
                    ORDER BY began LIMIT 1));
